#include <fmt/core.h>

#include "gitd/client/api/conversation.hpp"
#include "gitd/client/api/last_shown.hpp"
#include "gitd/client/api/resources.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "hooks/agent/shell/tokens.hpp"
#include "hooks/http_client/percent.hpp"

namespace ft::client {
namespace {

std::string proposal_path(const Server& server, const Arguments& arguments) {
    return server.in_repository("/proposals/" + checked_id(arguments.value("ID").value(), "a proposal"));
}

LastShown shown_review(const Clone& clone, const Server& server, const Arguments& arguments) {
    return {clone, server, "proposal-" + checked_id(arguments.value("ID").value(), "a proposal")};
}

Json version_seen(const LastShown& shown, const Arguments& arguments) {
    return arguments.has("--seen") ? Json(arguments.value("--seen")) : shown.value();
}

/// The options of `reject` that give the suggested rule. Empty if there is none.
std::string suggestion_in(const Json& outcome) {
    const Json& rule = json_member(outcome, "suggestedRule");
    std::string options = !rule.is_null() ? "--forbid " + agent::shell::quote(json_text(rule, "forbid")) : "";
    for (const Json& path : json_items(rule, "paths")) {
        options += " --path " + agent::shell::quote(json_text(path));
    }
    return options;
}

int list_held(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    std::vector<Json> held = server.list(server.in_repository("/proposals?status=held"));
    std::ranges::reverse(held);
    if (arguments.json()) {
        say_json(Json::object({{"items", held}}));
        return exit_done;
    }
    for (const Json& one : held) {
        say(fmt::format("{:>5}  {}  {:<12}  {}", json_text(one, "proposal"), json_text(one, "head").substr(0, 7),
                        json_text(one, "user"), json_text(one, "message")));
    }
    say(held.empty() ? "Nothing waits for a person." : "Look at one with: git ft review show ID");
    return exit_done;
}

void say_review(const Json& review) {
    for (const Json& concern : json_items(review, "concerns")) {
        say(fmt::format("  {:<14}{}", json_text(concern, "check"), json_text(concern, "message")));
        say_lines(json_text(concern, "lines"), std::string(16, ' '));
    }
    for (const Json& made : json_items(review, "decisions")) {
        if (json_text(made, "layer") != "deterministic") {
            const std::string confidence = json_text(made, "confidenceThousandths");
            say(fmt::format("  {:<14}{}{}{}{}", json_text(made, "action") + ' ',
                            json_text(made, "by") + (json_has(made, "self") ? ", whose own change it is" : ""),
                            confidence.empty() ? "" : fmt::format(" (confidence {}/1000)", confidence),
                            json_has(made, "reason") ? ": " : "", json_text(made, "reason")));
        }
    }
}

/// The review with its comments, and with what has changed since the revision that this clone last showed.
Json load_review(const Clone& clone, const Server& server, const std::string& path) {
    const Json outcome = server.call("GET", path);
    const std::vector<Json> earlier = json_items(json_member(outcome, "review"), "earlier");
    const LastShown revision(
        clone, server,
        "thread-" +
            checked_id(earlier.empty() ? json_text(outcome, "proposal") : json_text(earlier.front()), "a proposal"));
    Json shown = server.call("GET", path + "/review?since=" + percent_encoded(json_text(revision.value())));
    revision.remember(json_member(outcome, "proposal"));
    shown["comments"] = json_items(server.call("GET", path + "/comments"), "items");
    return shown;
}

int show_held(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    Json shown = load_review(clone, server, proposal_path(server, arguments));
    shown_review(clone, server, arguments).remember(json_member(shown, "version"));
    if (arguments.json()) {
        say_json(shown);
        return exit_done;
    }
    const std::string id = json_text(shown, "proposal");
    say(fmt::format("proposal {} from {} is {}{}{}", id, json_text(shown, "user"), json_text(shown, "status"),
                    json_has(shown, "message") ? ": " : "", json_text(shown, "message")));
    for (const char* field : {"branch", "head", "intent", "why"}) {
        if (const std::string text = json_text(shown, field); !text.empty()) {
            say(fmt::format("  {:<14}{}", field, text));
        }
    }
    say_review(json_member(shown, "review"));
    say_comments(json_items(shown, "comments"), "  ");
    if (json_has(shown, "since")) {
        say(fmt::format("Changed since proposal {}, which you last saw:", json_text(shown, "since", "proposal")));
        say_lines(json_text(shown, "since", "diff") + '\n', "");
        say("The whole change:");
    }
    if (!json_has(shown, "diff")) {
        return exit_done;
    }
    say_lines('\n' + json_text(shown, "diff") + '\n', "");
    if (json_has(shown, "omitted")) {
        say(fmt::format("Not all is shown, because {}. Fetch it all with: git fetch origin refs/held/{}",
                        json_text(shown, "omitted"), id));
    }
    if (json_member(shown, "mayApprove") != true) {
        return exit_done;
    }
    if (const std::string awaits = json_text(shown, "review", "awaits"); !awaits.empty() && awaits != "nobody") {
        say(fmt::format("It waits for {} {}. To decide:", awaits == "author" ? "its" : "a", awaits));
        say(fmt::format("git ft review approve {} --head {} --seen {}", id, json_text(shown, "head").substr(0, 12),
                        json_text(shown, "version")));
        say(fmt::format("git ft review request-changes {} --reason TEXT", id));
    }
    say(std::string(trim(fmt::format("git ft review reject {} --reason TEXT {}", id, suggestion_in(shown)))));
    return exit_done;
}

int approve(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const std::string path = proposal_path(server, arguments);
    const std::string head = json_text(server.call("GET", path), "head");
    const std::string seen = arguments.value("--head").value_or(head);
    if (seen.size() < 4 || (!head.starts_with(seen) && clone.find_commit(seen).hex() != head)) {
        give_up(ErrorKind::conflict, fmt::format("the proposal's head is {}, not {}", head.substr(0, 12), seen),
                "look at it again with git ft review show");
    }
    const LastShown shown = shown_review(clone, server, arguments);
    const Json body = Json::object(
        {{"head", head}, {"version", version_seen(shown, arguments)}, {"reason", arguments.value("--reason")}});
    const Json outcome = shown.decide(path + "/approve", body, "git ft review show");
    return say_outcome(outcome, fmt::format("Approved {}", head.substr(0, 7)), arguments.json());
}

int comment(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const auto path = arguments.value("--path");
    const Json made = server.call("POST", proposal_path(server, arguments) + "/comments",
                                  Json::object({{"text", arguments.value("TEXT")},
                                                {"path", path ? Json(clone.path_from_root(*path).str()) : Json()},
                                                {"line", number_option(arguments, "--line", INT32_MAX)},
                                                {"replyTo", arguments.value("--reply-to")}}));
    arguments.json() ? say_json(made) : say_comments({made}, "");
    return exit_done;
}

int request_changes(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const std::string path = proposal_path(server, arguments);
    const LastShown shown = shown_review(clone, server, arguments);
    const Json body = Json::object({{"head", json_text(server.call("GET", path), "head")},
                                    {"version", version_seen(shown, arguments)},
                                    {"reason", arguments.value("--reason")}});
    const Json outcome = shown.decide(path + "/request-changes", body, "git ft review show");
    arguments.json()
        ? say_json(outcome)
        : say(fmt::format("Proposal {} now waits for {}.", json_text(outcome, "proposal"), json_text(outcome, "user")));
    return exit_done;
}

int reject(const Arguments& arguments) {
    if (arguments.has("--path") && !arguments.has("--forbid")) {
        give_up(ErrorKind::invalid, "--path says where a rule holds, and no rule is given", "add --forbid PATTERN");
    }
    const Clone clone;
    const Server server(clone, arguments);
    const std::string reason = arguments.value("--reason").value();
    const LastShown shown = shown_review(clone, server, arguments);
    Json body = Json::object({{"reason", reason}, {"version", version_seen(shown, arguments)}});
    if (arguments.has("--forbid")) {
        body["rule"] =
            Json::object({{"forbid", arguments.value("--forbid")}, {"paths", Json(arguments.all("--path"))}});
    }
    const Json outcome = shown.decide(proposal_path(server, arguments) + "/reject", body, "git ft review show");
    if (arguments.json()) {
        say_json(outcome);
        return exit_done;
    }
    say(fmt::format("Rejected proposal {}.", json_text(outcome, "proposal")));
    if (const Json& rule = json_member(outcome, "rule"); !rule.is_null()) {
        say(fmt::format("The rule {} goes into {}, and screens every later change.", json_text(rule, "id"),
                        json_text(rule, "file")));
    } else if (json_has(outcome, "suggestedRule")) {
        say("To return changes like it without asking anyone, make it a rule:");
        say(fmt::format("  git ft review reject {} --reason {} {}", json_text(outcome, "proposal"),
                        agent::shell::quote(reason), suggestion_in(outcome)));
    }
    return exit_done;
}

int rules(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const Json page = server.call("GET", server.in_repository("/rules"));
    if (arguments.json()) {
        say_json(page);
        return exit_done;
    }
    for (const Json& rule : json_items(page, "items")) {
        say(fmt::format("{} ({}): {}", json_text(rule, "id"), json_text(rule, "file"), json_text(rule, "hint")));
        if (const auto lines = parse_number<std::size_t>(json_text(rule, "violations")); lines > 0) {
            say(fmt::format("  still broken by {} in {}", counted(*lines, "line"),
                            counted(parse_number<std::size_t>(json_text(rule, "files")).value_or(0), "file")));
        }
    }
    if (json_items(page, "items").empty()) {
        say("Trunk has no rules. Add a [[rule]] to .fasttrunk/policy.toml, or give one with git ft review reject.");
    }
    return exit_done;
}

}  // namespace

Subcommand review_command() {
    const Parameter id{"ID", "", "The proposal", Parameter::Count::required};
    const Parameter seen{"--seen", "VERSION",
                         "Only if its review is still as then; default as this clone last showed it"};
    return {
        "review",
        "List, show, discuss and decide on the proposals that wait for a person",
        {remote_parameter()},
        R"(  git ft review
  git ft review show 17
  git ft review approve 17
  git ft review reject 17 --reason 'Never open a port to all' --forbid '0\.0\.0\.0/0')",
        list_held,
        {{"list",
          "List those that are held, oldest first",
          {remote_parameter()},
          "  git ft review list --json",
          list_held},
         {"show", "Show why one is held, and its diff", {id, remote_parameter()}, "  git ft review show 17", show_held},
         {"approve",
          "Let one land, if it still applies",
          {id,
           {"--head", "COMMIT", "Only if this is its head"},
           seen,
           {"--reason", "TEXT", "For its note"},
           remote_parameter()},
          "  git ft review approve 17\n\nThe exit code is 1 if it was then returned or held again.",
          approve},
         {"comment",
          "Comment on one, on a line of it, or on a comment",
          {id,
           {"TEXT", "", "What to say", Parameter::Count::required},
           {"--path", "PATH", "The file that it is about"},
           {"--line", "N", "The line, as the proposal has that file"},
           {"--reply-to", "COMMENT", "The comment that it answers"},
           remote_parameter()},
          "  git ft review comment 17 'Why 30?' --path src/rate.ts --line 12\n  git ft review comment 17 'It is the "
          "limit of the API' --reply-to 4",
          comment},
         {"request-changes",
          "Send one back to its author, and keep it held for you",
          {id, {"--reason", "TEXT", "What must change", Parameter::Count::required}, seen, remote_parameter()},
          "  git ft review request-changes 17 --reason 'See the comments'",
          request_changes},
         {"reject",
          "Return one, and perhaps make a rule of it",
          {id,
           {"--reason", "TEXT", "What was wrong; it is also the rule's hint", Parameter::Count::required},
           {"--forbid", "PATTERN", "Land a rule against added lines that match this RE2 pattern"},
           {"--path", "GLOB", "Where that rule holds; default everywhere; may be repeated", Parameter::Count::repeated},
           seen,
           remote_parameter()},
          R"(  git ft review reject 17 --reason 'Use the logger' --forbid 'console\.log' --path 'src/**')",
          reject},
         {"rules",
          "List trunk's rules, and how much still breaks each",
          {remote_parameter()},
          "  git ft review rules",
          rules}}};
}

}  // namespace ft::client
