#include <fmt/core.h>

#include "ft/proposal.hpp"
#include "gitd/client/api/resources.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

constexpr auto many = Parameter::Count::repeated;

Json claim_to_json(const std::string& typed) {
    const auto [action, rest] = cut(typed, ':');
    const auto [resource, shape] = cut(rest, '=');
    if (resource.empty() || (action != "add" && action != "modify" && action != "remove")) {
        give_up(ErrorKind::invalid, fmt::format("\"{}\" is not a claim", typed),
                "write ACTION:RESOURCE or ACTION:RESOURCE=SHAPE, where ACTION is add, modify or remove");
    }
    Json claim = Json::object({{"action", action}, {"resource", resource}});
    if (!shape.empty()) {
        claim["shape"] = shape;
    }
    return claim;
}

/// The fields that were typed, and an empty list for each of `cleared`.
Json intent_fields(const Clone& clone, const Arguments& arguments, const Words& cleared) {
    const auto from_root = [&clone](const std::string& typed) {
        const Path path = clone.path_from_root(typed);
        return path.is_root() ? "." : path.str();
    };
    Json fields = Json::object();
    for (const auto& [option, field, values] :
         {std::tuple{"--path", "paths", json_array(arguments.all("--path"), from_root)},
          std::tuple{"--after", "after", Json(arguments.all("--after"))},
          std::tuple{"--claim", "claims", json_array(arguments.all("--claim"), claim_to_json)}}) {
        if (arguments.has(option) || std::ranges::find(cleared, field) != cleared.end()) {
            fields[field] = values;
        }
    }
    if (const auto why = arguments.value("--why")) {
        fields["why"] = *why;
    }
    if (const auto priority = number_option(arguments, "--priority", priority_max)) {
        fields["priority"] = *priority;
    }
    return fields;
}

std::string path_of_intent(const Clone& clone, const Arguments& arguments) {
    const auto id = arguments.has("ID") ? arguments.value("ID") : TakenIntent(clone).id();
    if (!id) {
        give_up(ErrorKind::invalid, "this worktree has taken no intent",
                "name one by its id; git ft intent list shows them");
    }
    return "/intents/" + checked_id(*id, "an intent");
}

int present(const Arguments& arguments, const Json& intent) {
    arguments.json() ? say_json(intent) : say_intent(intent);
    return exit_done;
}

int add(const Arguments& arguments) {
    const Clone clone;
    Json fields = intent_fields(clone, arguments, {});
    fields["title"] = arguments.value("TITLE");
    fields["force"] = arguments.has("--force");
    if (const auto branch = arguments.value("--branch")) {
        fields["branch"] = *branch;
    }
    const Server server(clone, arguments);
    const Json intent = server.call("POST", server.in_repository("/intents"), fields);
    if (json_has(intent, "duplicate")) {
        warn("nothing was added, because this live intent is much the same; --force adds yours anyway");
    }
    return present(arguments, intent);
}

int list(const Arguments& arguments) {
    std::string states;
    for (const std::string& state : arguments.all("--state")) {
        if (state.find_first_not_of("abcdefghijklmnopqrstuvwxyz,") != std::string::npos) {
            give_up(ErrorKind::invalid, fmt::format("\"{}\" is not a state", state),
                    "git ft intent list -h names them");
        }
        states.append(states.empty() ? "" : ",").append(state);
    }
    if (states.empty()) {
        states =
            arguments.has("--all") ? "blocked,open,taken,escalated,landed,withdrawn" : "blocked,open,taken,escalated";
    }
    const Server server(Clone(), arguments);
    const auto intents = server.list(server.in_repository("/intents?state=" + states));
    if (arguments.json()) {
        say_json(Json::object({{"items", intents}}));
    } else if (intents.empty()) {
        tell("There is no such intent. git ft intent add TITLE declares one.");
    } else {
        std::ranges::for_each(intents, say_intent_briefly);
    }
    return exit_done;
}

int show(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const std::string path = server.in_repository(path_of_intent(clone, arguments));
    const Json intent = server.call("GET", path);
    present(arguments, intent);
    // A reader of a public repository is shown neither attempts nor contests.
    if (!arguments.json()) {
        say_attempts(server.try_call("GET", path + "/attempts").value_or(Json{}));
        say_contest(json_has(intent, "contest") ? server.try_call("GET", path + "/contest").value_or(Json{}) : Json{});
    }
    return exit_done;
}

int race(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const Json contest = server.call("POST", server.in_repository(path_of_intent(clone, arguments) + "/contest"),
                                     Json::object({{"attempts", number_option(arguments, "--attempts", 100)}}));
    arguments.json() ? say_json(contest) : say_contest(contest);
    return exit_done;
}

int edit(const Arguments& arguments) {
    for (const std::string& field : arguments.all("--clear")) {
        if (field != "paths" && field != "after" && field != "claims") {
            give_up(ErrorKind::invalid, "there is no list named " + field, "--clear takes paths, after or claims");
        }
    }
    const Clone clone;
    Json fields = intent_fields(clone, arguments, arguments.all("--clear"));
    if (const auto title = arguments.value("--title")) {
        fields["title"] = *title;
    }
    if (fields.empty()) {
        give_up(ErrorKind::invalid, "there is nothing to change", "git ft intent edit -h lists the fields");
    }
    const Server server(clone, arguments);
    return present(arguments, server.call("PATCH", server.in_repository(path_of_intent(clone, arguments)), fields));
}

int act(const Arguments& arguments, const std::string& verb, const std::optional<std::string>& reason = {}) {
    const Clone clone;
    const Server server(clone, arguments);
    const Json intent = server.call("POST", server.in_repository(path_of_intent(clone, arguments) + '/' + verb),
                                    reason ? Json::object({{"reason", *reason}}) : Json());
    if (json_text(intent, "state") != "taken") {
        TakenIntent(clone).forget(json_text(intent, "id"));
    }
    return present(arguments, intent);
}

Parameter id_parameter() {
    return {"ID", "", "The intent (default: the one that this worktree took)"};
}

std::vector<Parameter> with_field_options(std::vector<Parameter> parameters) {
    parameters.insert(parameters.end(),
                      {{"--path", "PATH", "A file or directory that it expects to write", many},
                       {"--why", "TEXT", "The reason, which goes into the landing's note"},
                       {"--priority", "0..10", "How soon it should be taken (5 unless given)"},
                       {"--after", "ID", "An intent that must land first", many},
                       {"--claim", "ACTION:RESOURCE[=SHAPE]", "What it does to a part of the product", many},
                       remote_parameter()});
    return parameters;
}

std::vector<Subcommand> state_changes() {
    const std::vector<Parameter> plain{id_parameter(), remote_parameter()};
    const std::vector<Parameter> reasoned{
        id_parameter(), {"--reason", "TEXT", "For whoever comes next"}, remote_parameter()};
    return {{"renew", "Renew your lease", plain, "  git ft intent renew",
             [](const Arguments& a) { return act(a, "renew"); }},
            {"release", "Give an intent back, for another to take", reasoned,
             "  git ft intent release --reason \"Out of time\"",
             [](const Arguments& a) { return act(a, "release", a.value("--reason")); }},
            {"escalate", "Set an intent aside for a person", reasoned,
             "  git ft intent escalate --reason \"It needs a product decision\"",
             [](const Arguments& a) { return act(a, "escalate", a.value("--reason")); }},
            {"reopen", "Put an escalated intent back", plain, "  git ft intent reopen 12",
             [](const Arguments& a) { return act(a, "reopen"); }},
            {"withdraw", "End an intent undone", reasoned, "  git ft intent withdraw 12 --reason \"No longer needed\"",
             [](const Arguments& a) { return act(a, "withdraw", a.value("--reason")); }}};
}

}  // namespace

Subcommand intent_command() {
    std::vector<Subcommand> actions{
        {"add", "Declare a piece of work",
         with_field_options({{"TITLE", "", "What is to be done", Parameter::Count::required},
                             branch_parameter(),
                             {"--force", "", "Add it even if a live intent is much the same"}}),
         R"(  git ft intent add "Raise the burst limit" --path src/rate.ts --why "Clients time out at peak"
  git ft intent add "Keep order history" --after 12 --claim add:orders:storage=append-only

Paths start from the current directory. A claim's ACTION is add, modify or remove.)",
         add},
        {"list",
         "List the live intents, oldest first",
         {{"--state", "STATE", "Only blocked, open, taken, escalated, landed or withdrawn ones", many},
          {"--all", "", "Also those that have ended"},
          remote_parameter()},
         "  git ft intent list\n  git ft intent list --state escalated --json",
         list},
        {"show",
         "Show an intent, with its notices",
         {id_parameter(), remote_parameter()},
         "  git ft intent show 12",
         show},
        {"race",
         "Have rivals built, of which only the best lands",
         {id_parameter(),
          {"--attempts", "N", "From 2 to 8 attempts at it; by default, it races those that its claims contradict"},
          remote_parameter()},
         "  git ft intent race 12 --attempts 3",
         race},
        {"edit", "Replace some of an intent's fields",
         with_field_options({id_parameter(),
                             {"--title", "TEXT", "What is to be done"},
                             {"--clear", "LIST", "Empty its paths, after or claims", many}}),
         R"(  git ft intent edit 12 --priority 8 --clear after
  git ft intent edit --path src/rate.ts --path src/config.ts    a list is replaced whole)",
         edit}};
    std::ranges::move(state_changes(), std::back_inserter(actions));
    return {.name = "intent",
            .summary = "Declare, list and change pieces of work",
            .examples = R"(  git ft intent add "Raise the burst limit" --path src/rate.ts
  git ft intent list --json
  git ft intent escalate --reason "It needs a product decision"

Run git ft intent COMMAND -h for a command's options and examples.)",
            .actions = std::move(actions)};
}

}  // namespace ft::client
