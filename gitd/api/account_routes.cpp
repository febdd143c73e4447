#include "gitd/api/call.hpp"
#include "gitd/auth/names.hpp"
#include "gitd/cluster/peers.hpp"
#include "gitd/os/log.hpp"
#include "notes/signature.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using Kind = Credential::Kind;

constexpr std::uint64_t lifetime_seconds_max = 100ULL * 365 * 24 * 3600;

Accounts& accounts(const Call& call) {
    return call.catalog.accounts();
}

/// Every change of access is logged, with who made it.
void audit(const Call& call, std::string_view event, std::string_view subject) {
    log_info(event, {{"subject", subject}, {"by", call.user()}});
}

Json reach_json(const Reach& reach) {
    return reach ? Json(*reach) : Json(nullptr);
}

Json credential_json(const Credential& credential) {
    Json object{{"id", credential.id},
                {"user", credential.user},
                {"label", credential.label},
                {"created", to_json(credential.created)}};
    if (credential.kind == Kind::ssh_key) {
        object["fingerprint"] = ssh_fingerprint(credential.proof);
        return object;
    }
    object["role"] = name_of(credential.role);
    object["repos"] = reach_json(credential.reach);
    object["expires"] = credential.expires ? to_json(*credential.expires) : Json(nullptr);
    object["parent"] = text_or_null(credential.parent);
    object["worker"] = text_or_null(credential.worker);
    return object;
}

/// A token as it works now: within its user's role.
Json token_json(const Call& call, Credential token) {
    token.role = std::min(token.role, or_fail(accounts(call).user(call.caller(), token.user)).role);
    return credential_json(token);
}

Json account_json(const User& user, const std::vector<Credential>& keys) {
    Json object{{"name", user.name},
                {"role", name_of(user.role)},
                {"repos", reach_json(user.reach)},
                {"created", to_json(user.created)},
                {"sponsor", text_or_null(user.sponsor)},
                {"groups", user.groups},
                {"identity", text_or_null(user.identity)},
                {"sshKeys", Json::array()}};
    for (const Credential& key : keys) {
        if (key.user == user.name) {
            object["sshKeys"].push_back(credential_json(key));
        }
    }
    return object;
}

Json user_json(const Call& call, const std::string& name) {
    return account_json(or_fail(accounts(call).user(call.caller(), name)),
                        accounts(call).credentials(call.caller(), Kind::ssh_key));
}

Reach reach_in(const Body& body) {
    const Reach reach = body.texts("repos");
    for (const std::string& name : reach.value_or(std::vector<std::string>{})) {
        or_fail(check_name("repository", name));
    }
    return reach;
}

Accounts::TokenRequest token_request(const Call& call) {
    const Body body = call.body({"role", "repos", "seconds", "label", "worker"});
    const std::string worker = body.text("worker").value_or("");
    or_fail(worker.empty() ? Result<void>{} : check_name("worker", worker));
    const auto seconds = body.count("seconds", lifetime_seconds_max);
    return {body.role("role"),
            reach_in(body),
            seconds ? std::optional(std::chrono::seconds(*seconds)) : std::nullopt,
            clip(body.text("label").value_or(""), 200),
            {},
            worker};
}

ApiAnswer issued(const Call& call, const IssuedToken& token) {
    audit(call, "token made", token.credential.id);
    Json object = token_json(call, token.credential);
    object["token"] = token.token;
    return answer(object, 201);
}

/// What was queued with access that has gone is returned before the call is answered.
void after_losing_access(const Call& call) {
    call.catalog.accounts().provide_owner_token(call.catalog.directory().owner_token());
    call.catalog.drop_revoked();
}

ApiAnswer revoke(const Call& call, const std::string& id, Kind kind) {
    const std::vector<std::string> revoked = or_fail(accounts(call).revoke(call.caller(), id, kind));
    audit(call, kind == Kind::token ? "token revoked" : "SSH key removed", id);
    after_losing_access(call);
    return answer({{"revoked", revoked}});
}

ApiAnswer show_caller(const Call& call) {
    const Caller& caller = call.caller();
    const std::atomic<bool>* is_config_refused = call.services.is_config_refused;
    return answer(
        {{"user", caller.pusher.user},
         {"role", name_of(caller.pusher.role)},
         {"repos", reach_json(caller.reach)},
         {"tokenId", caller.pusher.id},
         {"expires", caller.expires ? to_json(*caller.expires) : Json(nullptr)},
         {"configRefused", caller.pusher.role >= Role::admin && is_config_refused != nullptr && *is_config_refused}});
}

ApiAnswer add_user(const Call& call) {
    const Caller& caller = call.caller();
    const Body body = call.body({"name", "role", "repos", "sshKeys"});
    const User user{body.required_text("name"), body.role("role").value_or(Role::agent), reach_in(body), {}};
    const IssuedToken token =
        or_fail(accounts(call).add_user(caller, user, body.texts("sshKeys").value_or(std::vector<std::string>{})));
    audit(call, "user made", user.name);
    Json object = user_json(call, user.name);
    object["token"] = token.token;
    object["tokenId"] = token.credential.id;
    return answer(object, 201);
}

ApiAnswer list_users(const Call& call) {
    const std::vector<Credential> keys = accounts(call).credentials(call.caller(), Kind::ssh_key);
    const auto form = [&](const User& user) { return account_json(user, keys); };
    return call.page(json_list(accounts(call).users(call.caller()), form), "name");
}

ApiAnswer change_user(const Call& call) {
    const Caller& caller = call.caller();
    const Body body = call.body({"role", "repos", "sponsor", "groups", "identity"});
    or_fail(accounts(call).change_user(
        caller, call.parts[0],
        {body.role("role"), body.has("repos") ? std::make_optional<Reach>(reach_in(body)) : std::nullopt,
         body.has("sponsor") ? std::optional(body.text("sponsor").value_or("")) : std::nullopt, body.texts("groups"),
         body.has("identity") ? std::optional(body.text("identity").value_or("")) : std::nullopt}));
    audit(call, "user changed", call.parts[0]);
    after_losing_access(call);
    return answer(user_json(call, call.parts[0]));
}

ApiAnswer remove_user(const Call& call) {
    or_fail(accounts(call).remove_user(call.caller(), call.parts[0]));
    audit(call, "user removed", call.parts[0]);
    after_losing_access(call);
    return answer({{"name", call.parts[0]}});
}

ApiAnswer add_ssh_key(const Call& call) {
    const Caller& caller = call.caller();
    const Credential key =
        or_fail(accounts(call).add_ssh_key(caller, call.parts[0], call.body({"key"}).required_text("key")));
    audit(call, "SSH key added", key.id);
    return answer(credential_json(key), 201);
}

ApiAnswer list_tokens(const Call& call) {
    Json items = Json::array();
    for (const Credential& token : accounts(call).credentials(call.caller(), Kind::token)) {
        if (call.query("user").empty() || call.query("user") == token.user) {
            items.push_back(token_json(call, token));
        }
    }
    return call.page(items, "id");
}

Json published_keys(const Call& call) {
    return Json::parse(encode_keys(call.catalog.keys().published())).at("keys");
}

ApiAnswer rotate_key(const Call& call) {
    Peers* const peers = call.services.peers;
    const auto publish = [peers](const std::optional<PublishedKey>& next) {
        return peers != nullptr ? peers->publish(next) : Result<void>{};
    };
    // Every node knows a key before it signs anything.
    const PublishedKey made = or_fail(call.catalog.keys().rotate(publish));
    // If this fails, the old key's end reaches the others as soon as there is a leader.
    std::ignore = publish(std::nullopt);
    audit(call, "signing key rotated", key_id(made.key));
    return answer(Json::parse(encode_keys({&made, 1})).at("keys").at(0));
}

}  // namespace

std::vector<Route> account_routes() {
    return {
        {"GET", "me", permit::signed_in(), Need::read, show_caller},
        {"POST", "users", permit::signed_in(Role::admin), Need::leader_write, add_user},
        {"GET", "users", permit::signed_in(), Need::read, list_users},
        {"GET", "users/*", permit::signed_in(), Need::read,
         [](const Call& call) { return answer(user_json(call, call.parts[0])); }},
        {"PATCH", "users/*", permit::signed_in(Role::admin), Need::leader_write, change_user},
        {"DELETE", "users/*", permit::signed_in(Role::admin), Need::leader_write, remove_user},
        {"POST", "users/*/tokens", permit::signed_in(), Need::leader_write,
         [](const Call& call) {
             return issued(call, or_fail(accounts(call).add_token(call.caller(), call.parts[0], token_request(call))));
         }},
        {"POST", "users/*/ssh-keys", permit::signed_in(), Need::leader_write, add_ssh_key},
        {"DELETE", "users/*/ssh-keys/*", permit::signed_in(), Need::leader_write,
         [](const Call& call) { return revoke(call, call.parts[1], Kind::ssh_key); }},
        {"POST", "tokens", permit::signed_in(), Need::leader_write,
         [](const Call& call) {
             return issued(call, or_fail(accounts(call).narrow_token(call.caller(), token_request(call))));
         }},
        {"GET", "tokens", permit::signed_in(), Need::read, list_tokens},
        {"DELETE", "tokens/*", permit::signed_in(), Need::leader_write,
         [](const Call& call) { return revoke(call, call.parts[0], Kind::token); }},
        {"GET", "keys", permit::anyone, Need::read,
         [](const Call& call) { return answer({{"items", published_keys(call)}, {"next", nullptr}}); }},
        {"POST", "keys/rotate", permit::all_repositories(Role::owner, "the signing key"), Need::write, rotate_key},
    };
}

}  // namespace ft
