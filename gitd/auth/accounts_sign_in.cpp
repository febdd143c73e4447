// How someone whom the provider vouches for becomes a user with a session.

#include <fmt/format.h>

#include "gitd/auth/account_rows.hpp"
#include "gitd/auth/names.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// The label of the token that all of a person's sessions come from. Nobody is told its secret. It lets what was ordered
// in a session outlast that, and revoking it ends them all.
constexpr std::string_view root_label = "sign-ins through the provider";

std::unexpected<Error> not_admitted(const VouchedPerson& person) {
    const std::string groups = clip(printable(fmt::format("{}", fmt::join(person.groups, ", "))), 300);
    return fail(ErrorKind::forbidden, "you are in no group that this server admits",
                fmt::format("ask its operator to list one under [oidc]; the provider gave {}",
                            groups.empty() ? "none" : groups));
}

}  // namespace

const User* Accounts::find_identity(const std::string& identity) const {
    const auto found =
        std::ranges::find_if(users_, [&](const auto& known) { return known.second.identity == identity; });
    return identity.empty() || found == users_.end() ? nullptr : &found->second;
}

/// A name alone never leads to a user, since people choose their own names at many providers.
Result<User> Accounts::user_for(const VouchedPerson& person) const {
    if (const User* known = find_identity(person.identity)) {
        return *known;
    }
    if (!person.role) {
        return not_admitted(person);
    }
    const bool is_taken =
        std::ranges::any_of(users_, [&](const auto& known) { return equal_ignoring_case(known.first, person.name); });
    if (is_taken || !check_name("user", person.name)) {
        return fail(ErrorKind::conflict,
                    fmt::format("the provider calls you \"{}\", which {}", clip(printable(person.name), 100),
                                is_taken ? "is the name of a user here already" : "is no valid name here"),
                    "ask an admin to give a user the identity " + printable(person.identity));
    }
    return User{.name = person.name, .created = clock_->now(), .identity = person.identity};
}

Result<IssuedToken> Accounts::sign_in(const VouchedPerson& person) {
    const std::scoped_lock editing(edit_mutex_);
    auto user = user_for(person);
    if (!user) {
        return pass_on(user);
    }
    user->role = person.role.value_or(Role::viewer);
    user->groups = person.groups;
    if (!person.role) {
        // Their keys and tokens stay, since a mistake at the provider must not wipe them, but none works.
        user->is_barred = true;
        auto committed = commit({row_of(*user)});
        return committed ? not_admitted(person) : pass_on(committed);
    }
    user->is_barred = false;
    const Time now = clock_->now();
    const auto found = std::ranges::find_if(credentials_, [&](const auto& entry) {
        const Credential& token = entry.second;
        return token.user == user->name && token.label == root_label && token.parent.empty() && !token.expires;
    });
    const Credential root =
        found != credentials_.end()
            ? found->second
            : issue_token({.user = user->name, .label = std::string(root_label), .created = now}).credential;
    IssuedToken session = issue_token({.user = user->name,
                                       .expires = now + session_lifetime,
                                       .parent = root.id,
                                       .label = "web view",
                                       .created = now,
                                       .is_session = true});
    auto committed = commit({row_of(*user), row_of(root), row_of(session.credential)});
    return committed ? Result<IssuedToken>(std::move(session)) : pass_on(committed);
}

}  // namespace ft
