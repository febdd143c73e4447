#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

namespace ft {

/// In rising order: each role may do all that the ones before it may.
enum class Role { viewer, agent, member, admin, owner };

inline constexpr std::array<std::string_view, 5> role_names{"viewer", "agent", "member", "admin", "owner"};

[[nodiscard]] inline std::string_view name_of(Role role) {
    return role_names.at(static_cast<std::size_t>(role));
}

[[nodiscard]] inline std::optional<Role> role_named(std::string_view name) {
    const auto* found = std::ranges::find(role_names, name);
    return found == role_names.end() ? std::nullopt : std::optional(static_cast<Role>(found - role_names.begin()));
}

/// One token or SSH key. Repeats and topics are tracked for each pusher, so agents that share a user stay apart.
struct Pusher {
    std::string id;
    std::string user;
    Role role = Role::viewer;
    std::string sponsor;  ///< The person who answers for the user, if any.
    std::string worker;   ///< Tells apart the agents that run on one user's tokens. May be empty.

    static auto fields(auto& self) { return std::tie(self.id, self.user, self.role, self.sponsor, self.worker); }
};

/// The server as a pusher. It has no token.
[[nodiscard]] inline Pusher the_server() {
    return {{}, "fasttrunk", Role::agent};
}

}  // namespace ft
