#include "gitd/auth/accounts.hpp"

#include <fmt/core.h>

#include "gitd/auth/account_rows.hpp"
#include "gitd/auth/names.hpp"
#include "gitd/os/log.hpp"

namespace ft {
namespace {

// For so long after signing in, a person may give themselves tokens and keys. A stolen session is mostly older.
constexpr std::chrono::minutes session_fresh_for{15};
// Bounds the chain of tokens made from tokens, which revoking follows.
constexpr std::size_t narrowings_max = 16;

Row removal_of(std::string_view prefix, const std::string& name) {
    return {std::string(prefix) + name, {}, {}};
}

Reach intersect(const Reach& one, const Reach& other) {
    if (!one) {
        return other;
    }
    Reach both = one;
    std::erase_if(*both, [&](const std::string& name) { return !reaches(other, name); });
    return both;
}

bool manages(const Caller& caller, Role role, const Reach& reach) {
    const Role own = caller.pusher.role;
    return (own == Role::owner || (own == Role::admin && role < Role::admin)) && is_within(reach, caller.reach);
}

/// A user's record names its repositories, which are hidden from whoever does not reach them.
bool sees(const Caller& caller, const User& user) {
    return user.name == caller.pusher.user ||
           (caller.pusher.role >= Role::admin && is_within(user.reach, caller.reach));
}

std::unexpected<Error> may_not_manage() {
    return fail(ErrorKind::forbidden,
                "an admin manages lower roles and an owner manages all, each within its token's repositories",
                "ask an admin or the owner");
}

std::unexpected<Error> unknown_credential() {
    return fail(ErrorKind::unauthenticated, "the token or key is unknown, or has been revoked",
                "ask an admin for a new one");
}

}  // namespace

Accounts::Accounts(Database& database, const Clock& clock)
    : database_(&database), scope_(database, std::string(scope_name)), clock_(&clock) {
    scope_.scan({}, {}, [this](std::string_view key, std::string_view value) {
        apply_rows(std::array{Row{std::string(key), std::string(value), {}}});
        return true;
    });
}

void Accounts::apply_rows(std::span<const Row> rows) {
    const auto set = []<typename Map>(Map& map, const Row& row) {
        if (row.value) {
            map[row.key.substr(1)] = codec::decode<typename Map::mapped_type>(*row.value);
        } else {
            map.erase(row.key.substr(1));
        }
    };
    const std::unique_lock lock(mutex_);
    for (const Row& row : rows) {
        row.key.starts_with(user_rows) ? set(users_, row) : set(credentials_, row);
    }
}

void Accounts::follow(std::span<const Row> rows, const std::function<void()>& write) {
    const std::scoped_lock editing(edit_mutex_);
    write();
    apply_rows(rows);
}

Result<void> Accounts::commit(const std::vector<Row>& rows) {
    auto committed = scope_.commit({{}, rows});
    if (committed) {
        apply_rows(rows);
    }
    return committed;
}

Result<IssuedToken> Accounts::commit_token(Credential grant) {
    IssuedToken issued = issue_token(std::move(grant));
    auto committed = commit({row_of(issued.credential)});
    return committed ? Result<IssuedToken>(std::move(issued)) : pass_on(committed);
}

Result<Caller> Accounts::caller_for(const Credential& credential) const {
    if (credential.expires && *credential.expires <= clock_->now()) {
        return fail(ErrorKind::unauthenticated, "the token has expired",
                    "make a new one with the token that made it, or ask an admin");
    }
    const User& user = users_.at(credential.user);
    if (user.is_barred) {
        return fail(ErrorKind::unauthenticated, "at its last sign-in, this user was in no group that the server admits",
                    "get into one, and sign in again in a browser");
    }
    return Caller{{credential.id, user.name, std::min(credential.role, user.role), user.sponsor, credential.worker},
                  intersect(credential.reach, user.reach),
                  credential.expires,
                  // A runner's word certifies, so it lasts only while whoever gave it is an admin.
                  user.role >= Role::admin ? credential.runner : ""};
}

Result<Caller> Accounts::by_token(std::string_view token) const {
    const std::shared_lock lock(mutex_);
    const auto found = credentials_.find(token_id(token));
    return found != credentials_.end() && token_matches(token, found->second) ? caller_for(found->second)
                                                                              : unknown_credential();
}

Result<Caller> Accounts::by_ssh_key(std::string_view key) const {
    const std::shared_lock lock(mutex_);
    const auto found = credentials_.find(ssh_key_id(key));
    return found != credentials_.end() && found->second.proof == key ? caller_for(found->second) : unknown_credential();
}

bool Accounts::may_still_land(const Pusher& pusher, const std::string& repository) const {
    const std::shared_lock lock(mutex_);
    const auto found = credentials_.find(pusher.id);
    if (found == credentials_.end()) {
        return false;
    }
    // The proposal was screened for the role that it was pushed with.
    const User& user = users_.at(found->second.user);
    return !user.is_barred && user.role >= pusher.role && reaches(user.reach, repository);
}

bool Accounts::may_still_read(const std::string& user, Time then, const std::string& repository) const {
    const std::shared_lock lock(mutex_);
    const auto found = users_.find(user);
    return found != users_.end() && found->second.created <= then && reaches(found->second.reach, repository);
}

std::optional<User> Accounts::find_person(const std::string& name, const std::string& repository) const {
    const std::shared_lock lock(mutex_);
    const auto found =
        std::ranges::find_if(users_, [&](const auto& known) { return equal_ignoring_case(known.first, name); });
    return found != users_.end() && found->second.role >= Role::member && reaches(found->second.reach, repository)
               ? std::optional(found->second)
               : std::nullopt;
}

Pusher Accounts::with_root_token(Pusher pusher) const {
    const std::shared_lock lock(mutex_);
    for (auto token = credentials_.find(pusher.id); token != credentials_.end();
         token = credentials_.find(token->second.parent)) {
        pusher.id = token->first;
    }
    return pusher;
}

void Accounts::provide_owner_token(const fs::path& file) {
    const std::scoped_lock editing(edit_mutex_);
    const auto written = read_file(file);
    if (by_token(trim(written.value_or("")))) {
        return;
    }
    const std::string name(first_owner);
    const auto is_from_such_a_file = [&](const auto& entry) {
        const Credential& token = entry.second;
        return token.user == name && token.label == file.filename() && token.parent.empty() && !token.expires;
    };
    if (database_->place() && written != "" && std::ranges::any_of(credentials_, is_from_such_a_file)) {
        return;
    }
    const IssuedToken issued = issue_token({.user = name, .label = file.filename().string(), .created = clock_->now()});
    std::vector<Row> rows;
    if (!users_.contains(name)) {
        rows.push_back(row_of(User{name, Role::owner, {}, clock_->now()}));
    }
    rows.push_back(row_of(issued.credential));
    if (auto committed = commit(rows); !committed) {
        throw Fault("making the owner's token: " + committed.error().message);
    }
    replace_file(file, issued.token + '\n', 0600);
}

Result<void> Accounts::take_repositories(const LosesRepository& loses) {
    const std::scoped_lock editing(edit_mutex_);
    std::vector<std::pair<std::string, std::string>> taken;
    std::vector<Row> rows;
    const auto narrow = [&](auto holder, const std::string& who) {
        const auto is_lost = [&](const std::string& repository) {
            const bool lost = loses(repository, holder.created);
            if (lost) {
                taken.emplace_back(who, repository);
            }
            return lost;
        };
        if (holder.reach && std::erase_if(*holder.reach, is_lost) > 0) {
            rows.push_back(row_of(holder));
        }
    };
    for (const auto& [name, user] : users_) {
        narrow(user, "user " + name);
    }
    for (const auto& [id, credential] : credentials_) {
        narrow(credential, "token " + id);
    }
    if (auto committed = taken.empty() ? Result<void>{} : commit(rows); !committed) {
        return committed;
    }
    for (const auto& [who, repository] : taken) {
        log_warning("access by the name of a deleted repository has ended",
                    {{"subject", who}, {"repository", repository}});
    }
    return {};
}

/// Whether the caller's token or key gives all that its user has, for good, or is a fresh session.
bool Accounts::is_unrestricted(const Caller& caller) const {
    const auto own = credentials_.find(caller.pusher.id);
    if (own == credentials_.end() || caller.pusher.role != users_.at(own->second.user).role) {
        return false;
    }
    const Credential& token = own->second;
    return token.is_session ? clock_->now() < token.created + session_fresh_for
                            : token.parent.empty() && !token.expires && !token.reach;
}

bool Accounts::is_session(const Caller& caller) const {
    const auto own = credentials_.find(caller.pusher.id);
    return own != credentials_.end() && own->second.is_session;
}

Result<User> Accounts::managed_user(const Caller& caller, const std::string& name, bool or_self) const {
    const auto found = users_.find(name);
    if (found == users_.end()) {
        return caller.pusher.role < Role::admin
                   ? may_not_manage()
                   : fail(ErrorKind::not_found, "there is no such user", "GET /api/v1/users lists them");
    }
    const User& user = found->second;
    if (name == caller.pusher.user && or_self && is_session(caller) && !is_unrestricted(caller)) {
        return fail(
            ErrorKind::forbidden,
            fmt::format("only a session of the last {} minutes can add a token or key", session_fresh_for.count()),
            "sign out, and sign in again");
    }
    // A narrow or short-lived token must not manage its own user, or it could make itself a wider one.
    const bool allowed =
        name == caller.pusher.user ? or_self && is_unrestricted(caller) : manages(caller, user.role, user.reach);
    return allowed ? Result<User>(user) : may_not_manage();
}

Result<Credential> Accounts::new_ssh_key(std::string_view line, const std::string& user) const {
    auto key = parse_ssh_key(line);
    if (key && credentials_.contains(key->id)) {
        return fail(ErrorKind::conflict, "that SSH key is already registered",
                    "a key names one user; make another with ssh-keygen");
    }
    if (key) {
        key->user = user;
        key->created = clock_->now();
    }
    return key;
}

Result<IssuedToken> Accounts::add_user(const Caller& caller, User user, const std::vector<std::string>& ssh_keys) {
    const std::scoped_lock editing(edit_mutex_);
    user.reach = user.reach ? user.reach : caller.reach;
    user.created = clock_->now();
    if (!manages(caller, user.role, user.reach)) {
        return may_not_manage();
    }
    if (auto valid = check_name("user", user.name); !valid) {
        return pass_on(valid);
    }
    if (std::ranges::any_of(users_, [&](const auto& known) { return equal_ignoring_case(known.first, user.name); })) {
        return fail(ErrorKind::conflict, fmt::format("there is already a user named {}", user.name),
                    "choose another name, or give that user another token");
    }
    IssuedToken issued = issue_token({.user = user.name, .created = user.created});
    std::vector<Row> rows{row_of(user), row_of(issued.credential)};
    for (const std::string& line : ssh_keys) {
        auto key = new_ssh_key(line, user.name);
        if (!key) {
            return pass_on(key);
        }
        rows.push_back(row_of(*key));
    }
    auto committed = commit(rows);
    return committed ? Result<IssuedToken>(std::move(issued)) : pass_on(committed);
}

Result<User> Accounts::user(const Caller& caller, const std::string& name) const {
    const std::shared_lock lock(mutex_);
    const auto found = users_.find(name);
    return found != users_.end() && sees(caller, found->second) ? found->second : managed_user(caller, name, false);
}

std::vector<User> Accounts::users(const Caller& caller) const {
    const std::shared_lock lock(mutex_);
    std::vector<User> visible;
    for (const auto& [name, user] : users_) {
        if (sees(caller, user)) {
            visible.push_back(user);
        }
    }
    return visible;
}

Result<User> Accounts::change_user(const Caller& caller, const std::string& name, UserEdit edit) {
    const std::scoped_lock editing(edit_mutex_);
    if (name == first_owner) {
        return fail(ErrorKind::forbidden, "the user owner cannot be changed", "make other users for everyday work");
    }
    auto user = managed_user(caller, name, false);
    if (!user) {
        return user;
    }
    if (const auto sponsor = users_.find(edit.sponsor.value_or(""));
        !edit.sponsor.value_or("").empty() && (sponsor == users_.end() || sponsor->second.role < Role::member)) {
        return fail(ErrorKind::invalid, "a sponsor must be a user with the role member or higher",
                    "gitd user list shows them");
    }
    if (const User* known = find_identity(edit.identity.value_or("")); known != nullptr && known->name != name) {
        return fail(ErrorKind::conflict, "another user has that identity", "take it from that user first");
    }
    user->identity = edit.identity.value_or(user->identity);
    user->is_barred = user->is_barred && !user->identity.empty();
    user->role = edit.role.value_or(user->role);
    user->reach = std::move(edit.reach).value_or(user->reach);
    user->sponsor = edit.sponsor.value_or(user->sponsor);
    user->groups = edit.groups.value_or(user->groups);
    auto committed = manages(caller, user->role, user->reach) ? commit({row_of(*user)}) : may_not_manage();
    return committed ? user : pass_on(committed);
}

Result<void> Accounts::remove_user(const Caller& caller, const std::string& name) {
    const std::scoped_lock editing(edit_mutex_);
    if (name == first_owner) {
        return fail(ErrorKind::forbidden, "the user owner cannot be removed",
                    "revoke its token to have a new one written to owner.token");
    }
    if (auto user = managed_user(caller, name, false); !user) {
        return pass_on(user);
    }
    std::vector<Row> rows{removal_of(user_rows, name)};
    for (auto [other, user] : users_) {
        if (std::exchange(user.sponsor, {}) == name && other != name) {
            rows.push_back(row_of(user));
        }
    }
    for (const auto& [id, credential] : credentials_) {
        if (credential.user == name) {
            rows.push_back(removal_of(credential_rows, id));
        }
    }
    return commit(rows);
}

Result<IssuedToken> Accounts::narrow_token(const Caller& caller, const TokenRequest& request) {
    const std::scoped_lock editing(edit_mutex_);
    const Time now = clock_->now();
    Credential grant{.user = caller.pusher.user,
                     .role = request.role.value_or(caller.pusher.role),
                     .reach = request.reach ? request.reach : caller.reach,
                     .expires = request.lifetime
                                    ? std::min(now + *request.lifetime, caller.expires.value_or(Time::max()))
                                    : caller.expires,
                     .parent = caller.pusher.id,
                     .label = request.label,
                     .created = now,
                     .worker = caller.pusher.worker.empty() ? request.worker : caller.pusher.worker,
                     .is_session = request.is_session && is_unrestricted(caller) && !is_session(caller)};
    if (grant.role > caller.pusher.role || !is_within(grant.reach, caller.reach)) {
        return fail(ErrorKind::forbidden,
                    "a token cannot make one with a higher role or more repositories than its own",
                    "ask for less, or ask an admin");
    }
    std::size_t depth = 0;
    for (auto above = credentials_.find(grant.parent); above != credentials_.end();
         above = credentials_.find(above->second.parent)) {
        ++depth;
    }
    if (depth == 0) {
        return unknown_credential();
    }
    // The maker may have lost a repository since its request came in.
    grant.reach = intersect(grant.reach, credentials_.at(grant.parent).reach);
    if (depth > narrowings_max) {
        return fail(ErrorKind::too_large, fmt::format("tokens make each other at most {} deep", narrowings_max),
                    "make it with an earlier token");
    }
    return commit_token(std::move(grant));
}

Result<IssuedToken> Accounts::add_token(const Caller& caller, const std::string& user, const TokenRequest& request) {
    const std::scoped_lock editing(edit_mutex_);
    auto holder = managed_user(caller, user, true);
    if (!holder) {
        return pass_on(holder);
    }
    if (request.role > holder->role || !is_within(request.reach ? request.reach : holder->reach, holder->reach)) {
        return fail(ErrorKind::forbidden, "a token cannot have a higher role or more repositories than its user",
                    "change the user first");
    }
    const Time now = clock_->now();
    return commit_token({.user = user,
                         .role = request.role.value_or(Role::owner),
                         .reach = request.reach,
                         .expires = request.lifetime ? std::optional(now + *request.lifetime) : std::nullopt,
                         .label = request.label,
                         .created = now,
                         .runner = request.runner,
                         .worker = request.worker});
}

Result<Credential> Accounts::add_ssh_key(const Caller& caller, const std::string& user, std::string_view line) {
    const std::scoped_lock editing(edit_mutex_);
    auto holder = managed_user(caller, user, true);
    auto key = holder ? new_ssh_key(line, user) : pass_on(holder);
    auto committed = key ? commit({row_of(*key)}) : pass_on(key);
    return committed ? key : pass_on(committed);
}

bool Accounts::descends_from(const Credential& credential, const std::string& ancestor) const {
    const auto parent = credentials_.find(credential.parent);
    return credential.id == ancestor || (parent != credentials_.end() && descends_from(parent->second, ancestor));
}

bool Accounts::may_revoke(const Caller& caller, const Credential& credential) const {
    return descends_from(credential, caller.pusher.id) ||
           (credential.user == caller.pusher.user && is_session(caller)) ||
           managed_user(caller, credential.user, true).has_value();
}

std::vector<Credential> Accounts::credentials(const Caller& caller, Credential::Kind kind) const {
    const std::shared_lock lock(mutex_);
    std::vector<Credential> visible;
    for (const auto& [id, credential] : credentials_) {
        if (credential.kind == kind && may_revoke(caller, credential)) {
            visible.push_back(credential);
        }
    }
    std::ranges::sort(visible, {}, &Credential::id);
    return visible;
}

Result<std::vector<std::string>> Accounts::revoke(const Caller& caller, const std::string& id, Credential::Kind kind) {
    const std::scoped_lock editing(edit_mutex_);
    const auto found = credentials_.find(id);
    if (found == credentials_.end() || found->second.kind != kind) {
        return fail(ErrorKind::not_found, "there is no token or key with that id",
                    "give its id, not the token itself; GET /api/v1/tokens lists them");
    }
    if (!may_revoke(caller, found->second)) {
        return fail(ErrorKind::forbidden,
                    "a token can revoke itself, those that it made, and those of users that it manages",
                    "ask an admin");
    }
    std::vector<std::string> revoked;
    std::vector<Row> rows;
    for (const auto& [other, credential] : credentials_) {
        if (descends_from(credential, id)) {
            revoked.push_back(other);
            rows.push_back(removal_of(credential_rows, other));
        }
    }
    auto committed = commit(rows);
    return committed ? Result<std::vector<std::string>>(std::move(revoked)) : pass_on(committed);
}

}  // namespace ft
