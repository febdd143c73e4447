#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "ft/clock.hpp"
#include "ft/pusher.hpp"

namespace ft {

/// The repositories that someone may reach. None stands for all of them, present and future.
using Reach = std::optional<std::vector<std::string>>;

[[nodiscard]] inline bool reaches(const Reach& reach, const std::string& repository) {
    return !reach || std::ranges::find(*reach, repository) != reach->end();
}

[[nodiscard]] inline bool is_within(const Reach& inner, const Reach& outer) {
    return !outer ||
           (inner && std::ranges::all_of(*inner, [&](const std::string& name) { return reaches(outer, name); }));
}

struct User {
    std::string name;
    Role role = Role::viewer;
    Reach reach;
    Time created;
    std::string sponsor;              ///< The person who answers for it, if any.
    std::vector<std::string> groups;  ///< The teams that `CODEOWNERS` may name it by.
    std::string identity;             ///< Who it is to an OpenID provider, if it signs in through one.
    bool is_barred = false;           ///< No group admitted it at its last sign-in.

    static auto fields(auto& self) {
        return std::tie(self.name, self.role, self.reach, self.created, self.sponsor, self.groups, self.identity,
                        self.is_barred);
    }
};

/// Someone whom the OpenID provider vouches for.
struct VouchedPerson {
    std::string identity;
    std::string name;
    std::vector<std::string> groups;
    std::optional<Role> role;  ///< None if no group admits them.
};

/// A token or an SSH key. It gives the lesser of what it says and what its user may do at the time.
struct Credential {
    enum class Kind { token, ssh_key };

    std::string id;
    Kind kind = Kind::token;
    std::string user;
    /// The SHA-256 of a token, which is never stored itself; or a public key in SSH's binary form.
    std::string proof;
    Role role = Role::owner;
    Reach reach;
    std::optional<Time> expires;
    std::string parent;  ///< The token that made it, if it is a narrower one.
    std::string label;
    Time created;
    std::string runner;       ///< The name under which it may take runs of checks, if it may.
    std::string worker;       ///< As in `Pusher`.
    bool is_session = false;  ///< A person has signed in for it, in a browser.

    static auto fields(auto& self) {
        return std::tie(self.id, self.kind, self.user, self.proof, self.role, self.reach, self.expires, self.parent,
                        self.label, self.created, self.runner, self.worker, self.is_session);
    }
};

/// Who has made a request, and what they may do.
struct Caller {
    Pusher pusher;
    Reach reach;
    std::optional<Time> expires;
    std::string runner;

    static auto fields(auto& self) { return std::tie(self.pusher, self.reach, self.expires, self.runner); }
};

/// Empty for an anonymous caller.
[[nodiscard]] inline std::string user_of(const std::optional<Caller>& caller) {
    return caller ? caller->pusher.user : std::string{};
}

}  // namespace ft
