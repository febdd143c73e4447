#pragma once

#include <map>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "gitd/auth/credentials.hpp"
#include "gitd/store/database.hpp"

namespace ft {

inline constexpr std::string_view first_owner = "owner";
inline constexpr std::chrono::hours session_lifetime{12};

/// Users, their tokens and SSH keys, and who may change which. Safe to call from any thread.
/// Each change is durable before it returns, and takes effect for the next request.
class Accounts {
public:
    static constexpr std::string_view scope_name = "a";

    Accounts(Database& database, const Clock& clock);

    /// Takes the rows of another node's record, which `write` puts in the database.
    void follow(std::span<const Row> rows, const std::function<void()>& write);

    [[nodiscard]] Result<Caller> by_token(std::string_view token) const;
    /// `key` is in SSH's binary form, and its holder has proved to have it.
    [[nodiscard]] Result<Caller> by_ssh_key(std::string_view key) const;
    /// Whether what `pusher` queued in `repository` may still land. Expiry does not stop it; revocation does.
    [[nodiscard]] bool may_still_land(const Pusher& pusher, const std::string& repository) const;
    /// Whether the user who had that name at the time `then` can read `repository` now.
    [[nodiscard]] bool may_still_read(const std::string& user, Time then, const std::string& repository) const;
    /// The member or higher of `repository` who has that name, in any letter case.
    [[nodiscard]] std::optional<User> find_person(const std::string& name, const std::string& repository) const;
    /// `pusher` with the id of the independent token from which its own was made, for what is to outlast a sign-out.
    [[nodiscard]] Pusher with_root_token(Pusher pusher) const;

    /// Makes sure that the user `owner` exists, and that `file` holds a token of theirs that works. A cluster has one
    /// such token for all its nodes, so there it makes another only if none works or `file` is empty.
    void provide_owner_token(const fs::path& file);

    /// Whether a user or token that was made at that time is to lose the repository of that name.
    using LosesRepository = std::function<bool(const std::string& repository, Time made)>;
    /// Takes repositories out of the lists of users and tokens, and logs whose.
    [[nodiscard]] Result<void> take_repositories(const LosesRepository& loses);

    /// `user.reach` defaults to the caller's. Returns the new user's first token.
    [[nodiscard]] Result<IssuedToken> add_user(const Caller& caller, User user,
                                               const std::vector<std::string>& ssh_keys);
    [[nodiscard]] Result<User> user(const Caller& caller, const std::string& name) const;
    /// The users that `caller` may see: itself, and for an admin all who are confined to its repositories.
    [[nodiscard]] std::vector<User> users(const Caller& caller) const;
    /// What is none stays as it is.
    struct UserEdit {
        std::optional<Role> role;
        std::optional<Reach> reach;
        std::optional<std::string> sponsor;
        std::optional<std::vector<std::string>> groups;
        std::optional<std::string> identity;
    };
    [[nodiscard]] Result<User> change_user(const Caller& caller, const std::string& name, UserEdit edit);
    [[nodiscard]] Result<void> remove_user(const Caller& caller, const std::string& name);

    struct TokenRequest {
        std::optional<Role> role;
        Reach reach;
        std::optional<std::chrono::seconds> lifetime;
        std::string label;
        std::string runner;  ///< Only for `add_token`.
        std::string worker;
        bool is_session = false;  ///< Only for `narrow_token`, which grants it only to a token that has no limits.
    };

    /// A token for the caller's own user that is no wider and lives no longer than the caller's, and goes when it does.
    [[nodiscard]] Result<IssuedToken> narrow_token(const Caller& caller, const TokenRequest& request);
    /// A session for whoever has that identity, who is added if new. Their role and groups become those given.
    [[nodiscard]] Result<IssuedToken> sign_in(const VouchedPerson& person);
    /// A token that stands on its own, for a user that the caller manages.
    [[nodiscard]] Result<IssuedToken> add_token(const Caller& caller, const std::string& user,
                                                const TokenRequest& request);
    [[nodiscard]] Result<Credential> add_ssh_key(const Caller& caller, const std::string& user, std::string_view line);
    /// The credentials of `kind` that `caller` could revoke, by id.
    [[nodiscard]] std::vector<Credential> credentials(const Caller& caller, Credential::Kind kind) const;
    /// Revokes a token or key, and every token that was made with it. Returns their ids.
    [[nodiscard]] Result<std::vector<std::string>> revoke(const Caller& caller, const std::string& id,
                                                          Credential::Kind kind);

private:
    [[nodiscard]] Result<void> commit(const std::vector<Row>& rows);
    [[nodiscard]] Result<IssuedToken> commit_token(Credential grant);
    void apply_rows(std::span<const Row> rows);
    [[nodiscard]] Result<Caller> caller_for(const Credential& credential) const;
    [[nodiscard]] Result<User> managed_user(const Caller& caller, const std::string& name, bool or_self) const;
    [[nodiscard]] Result<Credential> new_ssh_key(std::string_view line, const std::string& user) const;
    [[nodiscard]] bool is_unrestricted(const Caller& caller) const;
    [[nodiscard]] bool is_session(const Caller& caller) const;
    [[nodiscard]] const User* find_identity(const std::string& identity) const;
    [[nodiscard]] Result<User> user_for(const VouchedPerson& person) const;
    [[nodiscard]] bool descends_from(const Credential& credential, const std::string& ancestor) const;
    [[nodiscard]] bool may_revoke(const Caller& caller, const Credential& credential) const;

    const Database* database_;
    Scope scope_;
    const Clock* clock_;
    /// Held from the check of a change to its end. Readers wait only while the maps below are being updated.
    std::mutex edit_mutex_;
    mutable std::shared_mutex mutex_;
    std::map<std::string, User> users_;
    std::unordered_map<std::string, Credential> credentials_;
};

}  // namespace ft
