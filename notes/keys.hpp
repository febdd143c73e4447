#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ft/error.hpp"
#include "ft/signer.hpp"

namespace ft {

inline constexpr std::string_view keys_url_path = "/.well-known/firetrident-keys.json";
inline constexpr std::string_view allowed_signers_url_path = "/.well-known/firetrident-allowed-signers";

/// The committer of every landing, and so the principal in the allowed signers.
inline constexpr std::string_view committer_name = "FastTrunk";
inline constexpr std::string_view committer_email = "fasttrunk@localhost";

/// A signing key as the server publishes it. The bounds are inclusive, in Unix seconds, on the committer time.
struct PublishedKey {
    PublicKey key{};
    std::optional<std::int64_t> since;
    std::optional<std::int64_t> until;

    [[nodiscard]] bool valid_at(std::int64_t seconds) const {
        return seconds >= since.value_or(seconds) && seconds <= until.value_or(seconds);
    }
};

[[nodiscard]] std::string encode_keys(std::span<const PublishedKey> keys);
[[nodiscard]] Result<std::vector<PublishedKey>> parse_keys(std::string_view text);

/// A file for git's `gpg.ssh.allowedSignersFile`.
[[nodiscard]] std::string encode_allowed_signers(std::span<const PublishedKey> keys);

}  // namespace ft
