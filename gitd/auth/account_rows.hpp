#pragma once

#include "ft/codec.hpp"
#include "gitd/auth/accounts.hpp"

namespace ft {

inline constexpr std::string_view user_rows = "U";
inline constexpr std::string_view credential_rows = "C";
// An expired token stays known for this long, so that its holder is told why it stopped and what it queued can land.
inline constexpr std::chrono::days expired_known_for{30};

[[nodiscard]] inline Row row_of(const User& user) {
    return {std::string(user_rows) + user.name, codec::encode(user), {}};
}

[[nodiscard]] inline Row row_of(const Credential& credential) {
    return {std::string(credential_rows) + credential.id, codec::encode(credential),
            credential.expires ? std::optional(*credential.expires + expired_known_for) : std::nullopt};
}

}  // namespace ft
