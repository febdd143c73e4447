#pragma once

#include <string>

#include "gitd/forge/forge.hpp"
#include "hooks/http_client/client.hpp"

/// What the calls to a host's API and to its Git LFS server share.
namespace ft {

/// Where a repository's address leads on the web. One for SSH stands for HTTPS on the same host.
struct WebAddress {
    explicit WebAddress(std::string_view git_url);

    std::string origin;
    std::string path;  ///< Without slashes at its ends, and without `.git`.
};

/// A request with the host's trust, timeouts and proxy, and with no credentials.
[[nodiscard]] http_client::Request request_to_host(const ForgeAccess& access, std::string method, std::string url);

/// The failure that `response` is, with the host's own words and the next step. `what` names the server and the call.
[[nodiscard]] Error trouble_in(const http_client::Response& response, std::string_view what, const ForgeAccess& access);

/// How long a host that limits the rate wants to be left alone. None if `response` is about something else.
[[nodiscard]] std::optional<std::chrono::milliseconds> rate_limit_in(const http_client::Response& response);

}  // namespace ft
