#pragma once

#include <span>
#include <string>
#include <tuple>

#include "ft/error.hpp"
#include "gitd/os/files.hpp"

namespace ft {

/// How the server signs in to the repositories whose addresses start with `url`: an `[[upstream]]` of its config.
struct UpstreamAccess {
    std::string url;
    std::string key_file;
    std::string known_hosts;
    std::string user = "x-access-token";
    std::string token;
    std::string token_file;
    std::string ca_file;
    std::string webhook_secret;
    std::string webhook_secret_file;
    std::string api_url;  ///< Empty if the address of the repository tells it.

    static auto fields(auto& self) {
        return std::tie(self.url, self.key_file, self.known_hosts, self.user, self.token, self.ca_file);
    }
};

/// Refuses what is not the address of a repository on a network, or holds a password. The error never quotes it.
[[nodiscard]] Result<void> check_upstream_url(std::string_view url);

/// Whether `url` is for HTTP or HTTPS, and has no more than a host, a port and a path.
[[nodiscard]] bool is_plain_web_address(const std::string& url);

/// The entry of `known` with the longest prefix of `url`. What it does not say about SSH comes from the directory
/// `keys`.
[[nodiscard]] UpstreamAccess access_for(std::string_view url, std::span<const UpstreamAccess> known,
                                        const fs::path& keys);

/// Whether `proof` is GitHub's signature of `body`, or GitLab's token, for `secret`.
[[nodiscard]] bool is_from_upstream(std::string_view proof, std::string_view body, std::string_view secret);

}  // namespace ft
