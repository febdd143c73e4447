#pragma once

#include <string>
#include <string_view>

#include "ft/error.hpp"
#include "gitd/auth/access.hpp"

/// The forms that tokens and SSH keys take.
namespace ft {

[[nodiscard]] std::string random_bytes(std::size_t count);

/// A token as it is handed out, once: `ft_<id>_<secret>`.
struct IssuedToken {
    Credential credential;
    std::string token;
};

/// Makes a token that gives what `grant` says.
[[nodiscard]] IssuedToken issue_token(Credential grant);

/// The id that `token` claims to have.
[[nodiscard]] std::string token_id(std::string_view token);
[[nodiscard]] bool token_matches(std::string_view token, const Credential& credential);

/// Reads an OpenSSH public key line into a credential that has no user yet.
[[nodiscard]] Result<Credential> parse_ssh_key(std::string_view line);
/// `key` is in SSH's binary form.
[[nodiscard]] std::string ssh_key_id(std::string_view key);
/// As `ssh-keygen -l` prints it.
[[nodiscard]] std::string ssh_fingerprint(std::string_view key);

}  // namespace ft
