#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/auth/credentials.hpp"
#include "gitd/cli/answers.hpp"
#include "gitd/cli/commands.hpp"

namespace ft::cli {
namespace {

using Count = Parameter::Count;

Parameter user_operand() {
    return {"NAME", "", "The user", Count::required};
}

Parameter repos_option(const std::string& otherwise) {
    return {"--repos", "A,B", "Only these repositories; " + otherwise, Count::repeated};
}

/// The role and the repositories, as far as they were given.
Json access_in(const Arguments& arguments) {
    Json body = Json::object();
    if (const auto role = arguments.value("--role")) {
        body["role"] = *role;
    }
    for (const std::string& list : arguments.all("--repos")) {
        // An unset variable in a script must not make a token for every repository.
        if (list.empty()) {
            give_up(ErrorKind::invalid, "--repos names no repository", "give their names, as in --repos web,api");
        }
        for (const std::string_view name : split(list, ',')) {
            body["repos"].push_back(trim(name));
        }
    }
    return body;
}

/// The keys in a `.pub` or `authorized_keys` file, or the one key that `source` is.
std::vector<std::string> ssh_keys_in(const std::string& source) {
    if (parse_ssh_key(source)) {
        return {source};
    }
    std::error_code no_file;
    const auto text =
        fs::exists(source, no_file) || source == "-" ? read_file(source == "-" ? "/dev/stdin" : source) : std::nullopt;
    if (text && text->contains("PRIVATE KEY")) {
        give_up(ErrorKind::invalid, source + " holds a private key", "give the public one, whose name ends in .pub");
    }
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    const std::string lines = text.value_or("");
    std::vector<std::string> keys;
    for (const std::string_view line :
         split(std::string_view(lines).substr(lines.starts_with(byte_order_mark) ? 3 : 0), '\n')) {
        if (!trim(line).empty() && !trim(line).starts_with('#')) {
            std::ignore = or_give_up(parse_ssh_key(line));
            keys.emplace_back(trim(line));
        }
    }
    if (keys.empty()) {
        give_up(ErrorKind::invalid, "that is neither an SSH public key nor a file with one",
                "give a file such as ~/.ssh/id_ed25519.pub, or its line in quotes");
    }
    return keys;
}

/// The token stands alone on standard output, so that a script can take it.
int show_token(const Arguments& arguments, const Json& answer, const std::string& what) {
    if (!arguments.json()) {
        tell(what + " It is shown only this once:");
    }
    return show_line(arguments, answer, text_of(answer.at("token")));
}

int show_user(const Arguments& arguments, const Json& user) {
    if (arguments.json()) {
        return show_json(user);
    }
    auto rows = rows_of(user, {{"name", "name"},
                               {"role", "role"},
                               {"repos", "repos", "(all)"},
                               {"sponsor", "sponsor", "(none)"},
                               {"groups", "groups"},
                               {"identity", "identity", "(none)"},
                               {"created", "created"}});
    for (const Json& key : user.at("sshKeys")) {
        rows.push_back({"SSH key", fmt::format("{} {} {}", text_of(key.at("id")), text_of(key.at("fingerprint")),
                                               text_of(key.at("label")))});
    }
    say_table(rows);
    return exit_done;
}

int add_user(const Arguments& arguments) {
    Json body = access_in(arguments);
    body["name"] = *arguments.value("NAME");
    for (const std::string& source : arguments.all("--ssh-key")) {
        for (const std::string& key : ssh_keys_in(source)) {
            body["sshKeys"].push_back(key);
        }
    }
    const Json user = AdminClient(arguments).call("POST", {"users"}, body);
    return show_token(
        arguments, user,
        fmt::format("Made {}, with the role {} and a token.", text_of(user.at("name")), text_of(user.at("role"))));
}

int list_users(const Arguments& arguments) {
    return show_list(arguments, AdminClient(arguments).list({"users"}),
                     {{"NAME", "name"}, {"ROLE", "role"}, {"REPOS", "repos", "(all)"}, {"CREATED", "created"}});
}

int look_up_user(const Arguments& arguments) {
    return show_user(arguments, AdminClient(arguments).call("GET", {"users", *arguments.value("NAME")}));
}

int set_user(const Arguments& arguments) {
    Json body = access_in(arguments);
    for (const std::string field : {"sponsor", "identity"}) {
        if (const auto value = arguments.value("--" + field)) {
            body[field] = *value;
        }
    }
    if (const auto groups = arguments.value("--groups")) {
        body["groups"] = split(*groups, ',');
    }
    if (arguments.has("--all-repos") ? body.contains("repos") : body.empty()) {
        give_up(ErrorKind::invalid, body.empty() ? "there is nothing to set" : "--all-repos contradicts --repos",
                "give --role, --sponsor, --groups or --identity, and at most one of --repos and --all-repos");
    }
    if (arguments.has("--all-repos")) {
        body["repos"] = nullptr;
    }
    return show_user(arguments, AdminClient(arguments).call("PATCH", {"users", *arguments.value("NAME")}, body));
}

int remove_user(const Arguments& arguments) {
    const std::string name = *arguments.value("NAME");
    return show_line(arguments, AdminClient(arguments).call("DELETE", {"users", name}),
                     fmt::format("Removed {}, with all of its tokens and keys.", name));
}

int add_key(const Arguments& arguments) {
    const std::vector<std::string> keys = ssh_keys_in(*arguments.value("KEY"));
    const AdminClient client(arguments);
    for (const std::string& key : keys) {
        client.call("POST", {"users", *arguments.value("NAME"), "ssh-keys"}, {{"key", key}});
    }
    return show_user(arguments, client.call("GET", {"users", *arguments.value("NAME")}));
}

int remove_key(const Arguments& arguments) {
    const std::string name = *arguments.value("NAME");
    const std::string wanted = *arguments.value("ID");
    const AdminClient client(arguments);
    const Json user = client.call("GET", {"users", name});
    for (const Json& key : user.at("sshKeys")) {
        if (key.at("id") == wanted || key.at("fingerprint") == wanted) {
            return show_line(arguments, client.call("DELETE", {"users", name, "ssh-keys", text_of(key.at("id"))}),
                             fmt::format("Removed the key {}.", text_of(key.at("fingerprint"))));
        }
    }
    give_up(ErrorKind::not_found, name + " has no such key", fmt::format("gitd user show {} lists them", name));
}

int add_token(const Arguments& arguments) {
    Json body = access_in(arguments);
    if (const auto text = arguments.value("--seconds")) {
        const auto seconds = parse_number<std::uint64_t>(*text);
        if (!seconds) {
            give_up(ErrorKind::invalid, fmt::format("--seconds: \"{}\" is not a whole number", *text),
                    "a day is 86400");
        }
        body["seconds"] = *seconds;
    }
    body["label"] = arguments.value("--label").value_or("");
    const Json token = AdminClient(arguments).call("POST", {"users", *arguments.value("NAME"), "tokens"}, body);
    return show_token(arguments, token, fmt::format("Made the token {}.", text_of(token.at("id"))));
}

int add_runner(const Arguments& arguments) {
    Json body{{"name", *arguments.value("NAME")}};
    if (const auto repos = arguments.value("--repos")) {
        body["repos"] = split(*repos, ',');
    }
    const Json token = AdminClient(arguments).call("POST", {"runners"}, body);
    return show_token(arguments, token, fmt::format("Made the token {}.", text_of(token.at("id"))));
}

int list_tokens(const Arguments& arguments) {
    const AdminClient client(arguments);
    if (const auto name = arguments.value("NAME")) {
        // A mistyped name must not look like a user without tokens.
        client.call("GET", {"users", *name});
    }
    return show_list(arguments, client.list({"tokens"}, {{"user", arguments.value("NAME").value_or("")}}),
                     {{"ID", "id"},
                      {"USER", "user"},
                      {"ROLE", "role"},
                      {"REPOS", "repos", "(the user's)"},
                      {"EXPIRES", "expires", "never"},
                      {"LABEL", "label"}});
}

int revoke_token(const Arguments& arguments) {
    // Whoever has found a leaked token has the token, and not its id.
    const std::string given = *arguments.value("ID");
    const std::string id = token_id(given).empty() ? given : token_id(given);
    const Json answer = AdminClient(arguments).call("DELETE", {"tokens", id});
    return show_line(arguments, answer, fmt::format("Revoked {}.", text_of(answer.at("revoked"))));
}

}  // namespace

Subcommand user_commands() {
    const Parameter role{"--role", "ROLE", "viewer, agent, member, admin or owner; a new user is an agent"};
    const std::string keys = "A file of SSH public keys, - for standard input, or a key's line";
    std::vector<Subcommand> actions{
        {"add",
         "Make a user, and print its first token",
         {user_operand(), role, repos_option("default all"), {"--ssh-key", "KEY", keys, Count::repeated}},
         "  gitd user add agent-1 --repos web\n"
         "  gitd user add reviewer --role member --ssh-key id_ed25519.pub",
         add_user},
        {"list", "List the users", {}, "  gitd user list", list_users},
        {"show", "Show a user, with its SSH keys", {user_operand()}, "  gitd user show agent-1", look_up_user},
        {"set",
         "Change a user's role, repositories, sponsor, groups or identity",
         {user_operand(),
          role,
          repos_option("they replace the present ones"),
          {"--all-repos", "", "Every repository, present and future"},
          {"--sponsor", "NAME", "The person who answers for its landings; empty for none"},
          {"--groups", "LIST", "The teams by which CODEOWNERS can name it, as in org/web,org/api"},
          {"--identity", "ID", "Who signs in as it through the provider; empty for nobody"}},
         "  gitd user set agent-1 --role viewer",
         set_user},
        {"remove",
         "Remove a user, its tokens and keys, and what it has queued",
         {user_operand()},
         "  gitd user remove agent-1",
         remove_user},
        {"add-key",
         "Give a user SSH keys",
         {user_operand(), {"KEY", "", keys, Count::required}},
         "  gitd user add-key reviewer ~/.ssh/id_ed25519.pub",
         add_key},
        {"remove-key",
         "Take an SSH key from a user",
         {user_operand(), {"ID", "", "The key's id or fingerprint", Count::required}},
         "  gitd user remove-key reviewer 3f9a1c2e5b7d8a01",
         remove_key},
    };
    return {
        .name = "user", .summary = "Add, change and remove users and their SSH keys", .actions = std::move(actions)};
}

Subcommand token_commands() {
    std::vector<Subcommand> actions{
        {"add",
         "Make another token for a user, and print it",
         {user_operand(),
          {"--role", "ROLE", "A lower role than the user's"},
          repos_option("default the user's"),
          {"--seconds", "N", "Let it expire after this long"},
          {"--label", "TEXT", "What it is for"}},
         "  gitd token add agent-1 --repos web --seconds 86400 --label nightly",
         add_token},
        {"runner",
         "Make the token for a gitd runner, and print it",
         {{"NAME", "", "What its runs are to call it", Count::required}, repos_option("default all")},
         "  gitd token runner builder-1 > runner.token",
         add_runner},
        {"list", "List tokens by id", {{"NAME", "", "Only this user's"}}, "  gitd token list agent-1", list_tokens},
        {"revoke",
         "Revoke a token, those made with it, and what they have queued",
         {{"ID", "", "The token's id, or the token itself", Count::required}},
         "  gitd token revoke 3f9a1c2e5b7d8a01",
         revoke_token},
    };
    return {.name = "token", .summary = "Add, list and revoke tokens", .actions = std::move(actions)};
}

}  // namespace ft::cli
