#include "gitd/client/api/resources.hpp"

#include <fmt/core.h>

#include "gitd/client/api/spend.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "hooks/http_client/percent.hpp"

namespace ft::client {
namespace {

void say_recent(const Json& landing) {
    say_field("recent", fmt::format("{} \"{}\" ({}, {}) in {}", json_text(landing, "commit").substr(0, 7),
                                    json_text(landing, "subject"), json_text(landing, "user"),
                                    json_text(landing, "time"), join_items(json_member(landing, "paths"))));
    if (const std::string title = json_text(landing, "title");
        !title.empty() && title != json_text(landing, "subject")) {
        say_field("", "for: " + title);
    }
    if (const std::string why = json_text(landing, "why"); !why.empty()) {
        say_field("", "why: " + why);
    }
}

}  // namespace

std::optional<std::string> TakenIntent::id() const {
    const std::string text(trim(read_file(file_).value_or("")));
    return parse_number<std::uint64_t>(text) ? std::optional(text) : std::nullopt;
}

void TakenIntent::remember(const std::string& id) const {
    make_directories(file_.parent_path());
    replace_file(file_, id + '\n');
}

void TakenIntent::forget(const std::string& id) const {
    if (this->id() == id) {
        fs::remove(file_);
    }
}

std::string checked_id(const std::string& typed, std::string_view of_what) {
    if (!parse_number<std::uint64_t>(typed)) {
        give_up(ErrorKind::invalid, fmt::format("\"{}\" is not the id of {}", typed, of_what),
                "an id is a whole number");
    }
    return typed;
}

std::optional<std::uint32_t> number_option(const Arguments& arguments, const std::string& name, std::uint32_t most) {
    const auto typed = arguments.value(name);
    const auto number = typed ? parse_number<std::uint32_t>(*typed) : std::nullopt;
    if (typed && (!number || *number > most)) {
        give_up(ErrorKind::invalid, fmt::format("{} cannot be \"{}\"", name, *typed),
                fmt::format("give a whole number from 0 to {}", most));
    }
    return number;
}

void say_field(std::string_view label, const std::string& text) {
    for (const std::string_view line : split(text, '\n')) {
        say(fmt::format("  {:10} {}", std::exchange(label, ""), line));
    }
}

std::string join_items(const Json& list, std::size_t item_bytes_max) {
    std::string all;
    for (const Json& item : json_items(list)) {
        all.append(all.empty() ? "" : ", ").append(json_text(item), 0, item_bytes_max);
    }
    return all;
}

std::string branch_query(const Arguments& arguments) {
    const auto branch = arguments.value("--branch");
    return branch ? "?branch=" + percent_encoded(*branch) : "";
}

bool has_ended(const Json& intent) {
    return json_text(intent, "state") == "landed" || json_text(intent, "state") == "withdrawn";
}

void say_intent_briefly(const Json& intent) {
    const std::string holder = json_text(intent, "lease", "user");
    const std::string rivals = join_items(json_member(intent, "conflictsWith"));
    say(fmt::format("{:>5}  {:9} p{:<2} {}{}{}", json_text(intent, "id"), json_text(intent, "state"),
                    json_text(intent, "priority"), json_text(intent, "title"),
                    holder.empty() ? "" : " (" + holder + ')',
                    rivals.empty() ? "" : " (conflicts with " + rivals + ')'));
}

void say_intent(const Json& intent) {
    say(fmt::format("intent {}: {}", json_text(intent, "id"), json_text(intent, "title")));
    say_field("state",
              fmt::format("{}, priority {}, a {} from {}", json_text(intent, "state"), json_text(intent, "priority"),
                          json_text(intent, "kind"), json_text(intent, "createdBy")));
    if (const Json& lease = json_member(intent, "lease"); !lease.is_null()) {
        say_field("lease", json_text(lease, "user") +
                               (json_has(lease, "fades") ? ", fades at " + json_text(lease, "fades") : ""));
    }
    if (const std::string branch = json_text(intent, "branch"); !branch.empty()) {
        say_field("branch", fmt::format("{0}: start with git switch -c NAME origin/{0}", branch));
    }
    say_field("why", json_text(intent, "why"));
    say_field("paths", join_items(json_member(intent, "paths")));
    say_field("after", join_items(json_member(intent, "after")));
    for (const Json& claim : json_items(intent, "claims")) {
        say_field("claim", fmt::format("{}:{}{}{}", json_text(claim, "action"), json_text(claim, "resource"),
                                       json_has(claim, "shape") ? "=" : "", json_text(claim, "shape")));
    }
    say_field("conflicts", join_items(json_member(intent, "conflictsWith")));
    say_field("request", json_text(intent, "request"));
    say_field("reason", json_text(intent, "reason"));
    say_field("landed as", json_text(intent, "commit"));
    for (const Json& notice : json_items(intent, "notices")) {
        say_field("notice", json_text(notice, "time") + ' ' + json_text(notice, "text"));
    }
    std::ranges::for_each(json_items(intent, "recent"), say_recent);
}

void say_attempts(const Json& attempts) {
    for (const Json& attempt : json_items(attempts, "items")) {
        say_field("attempt", fmt::format("{}, {}, {} {}\n{}", json_text(attempt, "ending"), json_text(attempt, "time"),
                                         describe_spend(json_member(attempt, "spent")), json_text(attempt, "model"),
                                         json_text(attempt, "text")));
        for (const Json& path : json_items(attempt, "newFiles")) {
            say_field("new file", json_text(path));
        }
    }
}

void say_contest(const Json& contest) {
    for (const Json& entrant : json_items(contest, "entrants")) {
        std::string text = "intent " + json_text(entrant, "intent");
        text += !json_has(entrant, "proposal")
                    ? " has no candidate"
                    : fmt::format(" has proposal {}, of {} lines", json_text(entrant, "proposal"),
                                  json_text(entrant, "changedLines"));
        for (const Json& check : json_items(entrant, "checks")) {
            text += fmt::format("; {} {}", json_text(check, "name"),
                                json_member(check, "ok") == true ? "passed" : "did not pass");
        }
        const bool has_won =
            json_has(contest, "winner") && json_text(contest, "winner") == json_text(entrant, "proposal");
        say_field(has_won ? "winner" : "rival",
                  text + (json_has(entrant, "lostBecause") ? "\nit lost: " + json_text(entrant, "lostBecause") : ""));
    }
}

int say_outcome(const Json& outcome, const std::string& deed, bool as_json) {
    const std::string status = json_text(outcome, "status");
    const bool goes_on = status == "landed" || status == "queued";
    if (as_json) {
        say_json(outcome);
    } else if (goes_on) {
        const std::vector<Json> commits = json_items(outcome, "commits");
        say(commits.empty() ? fmt::format("{}: it is queued as proposal {}.", deed, json_text(outcome, "proposal"))
                            : fmt::format("{}: it landed as {}.", deed, json_text(commits.back(), "to").substr(0, 7)));
    } else {
        const bool is_again =
            std::ranges::count_if(json_items(json_member(outcome, "review"), "decisions"),
                                  [](const Json& made) { return json_text(made, "action") == "hold"; }) > 1;
        say(fmt::format("{}, but it {}.", deed,
                        status != "held" ? "was returned"
                        : is_again       ? "is held again"
                                         : "is held, as proposal " + json_text(outcome, "proposal")));
        say(fmt::format("{}: {}", json_text(outcome, "code"), json_text(outcome, "message")));
        for (const Json& path : json_items(outcome, "paths")) {
            const std::string problem = json_text(path, "path") + ' ' + json_text(path, "reason");
            if (!json_text(outcome, "message").starts_with(problem)) {
                say(fmt::format("{}: {}", json_text(path, "code"), problem));
            }
            if (const std::string landing = json_text(path, "movedBy"); !landing.empty()) {
                say(fmt::format("  see {} on {}", landing.substr(0, 7), json_text(outcome, "branch")));
            }
            say_lines(json_text(path, "hunks"), "  ");
        }
        say_lines(json_text(outcome, "log"), "  ");
        say("hint: " + json_text(outcome, "hint"));
    }
    return goes_on ? exit_done : exit_refused;
}

void say_certification(const Json& status) {
    const auto say_line = [](std::string_view label, const std::string& text) {
        if (!text.empty()) {
            say(fmt::format("  {:<11}{}", label, text));
        }
    };
    const auto brief = [](const Json& commit) { return json_text(commit).substr(0, 7); };

    say_line("health", json_has(status, "tested")
                           ? fmt::format("{} at {}", json_text(status, "health"), brief(json_member(status, "tested")))
                           : "");
    say_line("certified", brief(json_member(status, "certified")));
    say_line("testing", brief(json_member(status, "testing")));
    say_line("failure", json_has(status, "failedRun") ? "git ft checks log " + json_text(status, "failedRun") : "");
    say_line("bisecting", json_has(status, "bisecting") ? json_text(status, "bisecting") + " commits are left" : "");
    say_line("first bad", brief(json_member(status, "firstBad")));
    say_line("suspects", join_items(json_member(status, "culprits"), 7));
    say_line("repair", json_has(status, "repair") ? "intent " + json_text(status, "repair") : "");
    say_line("braked", join_items(json_member(status, "braked")));
    say_line("lost tests",
             json_has(status, "lostTests") ? json_text(status, "lostTests") + "; to agree: git ft checks accept" : "");
    say_line("problem", json_text(status, "checkProblem"));
}

}  // namespace ft::client
