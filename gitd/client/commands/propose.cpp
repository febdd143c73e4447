#include <algorithm>

#include <fmt/core.h>

#include "gitd/client/api/resources.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/push/checked_push.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

constexpr std::string_view outcome_prefix = "remote: ft: ";

/// `typed` from the root, still with the final slash that asks for a directory's names.
std::string read_path(const Clone& clone, const std::string& typed) {
    const Path path = clone.path_from_root(typed);
    return (path.is_root() ? "." : path.str()) + (typed.ends_with('/') ? "/" : "");
}

/// The part before the path in `FIRST:PATH`, and the path from the root.
std::pair<std::string, std::string> split_read(const Clone& clone, const std::string& typed, std::string_view usage) {
    const auto [first, path] = cut(typed, ':');
    if (first.empty() || path.empty()) {
        give_up(ErrorKind::invalid, fmt::format("\"{}\" is not in the form that the option takes", typed),
                fmt::format("write {}", usage));
    }
    return {std::string(first), read_path(clone, std::string(path))};
}

std::string full_blob_id(const Clone& clone, const std::string& typed) {
    if (Oid::from_hex(typed)) {
        return typed;
    }
    const Finished found = clone.try_git({"rev-parse", "--verify", "--quiet", "--end-of-options", typed + "^{blob}"});
    if (found.exit_code != 0) {
        give_up(ErrorKind::invalid, typed + " names no blob in this clone", "git rev-parse HEAD:PATH prints a file's");
    }
    return std::string(trim(found.output));
}

/// `NAME:PATH` with a dot for each `::` of the name.
std::string with_dotted_name(std::string typed) {
    for (auto at = typed.find(':'); at != std::string::npos && at == typed.find("::"); at = typed.find(':')) {
        typed.replace(at, 2, ".");
    }
    return typed;
}

void add_reads(const Clone& clone, const Arguments& arguments, Words& options) {
    for (const std::string& typed : arguments.all("--read")) {
        options.push_back("read=" + read_path(clone, typed));
    }
    for (const std::string& typed : arguments.all("--read-at")) {
        const auto [blob, path] = split_read(clone, typed, "--read-at BLOB:PATH");
        options.push_back(fmt::format("read-at={}:{}", full_blob_id(clone, blob), path));
    }
    for (const std::string& typed : arguments.all("--read-lines")) {
        const auto [lines, path] = split_read(clone, typed, "--read-lines FIRST-LAST:PATH");
        options.push_back(fmt::format("read-lines={}:{}", lines.contains('-') ? lines : lines + '-' + lines, path));
    }
    for (const std::string& typed : arguments.all("--read-symbol")) {
        const auto [name, path] = split_read(clone, with_dotted_name(typed), "--read-symbol NAME:PATH");
        options.push_back(fmt::format("read-symbol={}:{}", name, path));
    }
    for (const std::string& text : arguments.all("--search")) {
        options.push_back("search=" + text);
    }
}

/// Git ignores `push.pushOption` as soon as one option is typed, which would silently drop a configured read.
Words configured_options(const Clone& clone) {
    Words options = clone.config_values("push.pushoption");
    const auto reset = std::find(options.rbegin(), options.rend(), "");
    options.erase(options.begin(), reset.base());
    return options;
}

Words push_options(const Clone& clone, const Arguments& arguments) {
    Words options = configured_options(clone);
    add_reads(clone, arguments, options);
    for (const auto& [flag, option] :
         {std::pair{"--no-merge", "merge=no"}, std::pair{"--squash", "squash"}, std::pair{"--reland", "reland"},
          std::pair{"--no-wait", "wait=no"}, std::pair{"--review", "review"}}) {
        if (arguments.has(flag)) {
            options.emplace_back(option);
        }
    }
    for (const std::string name : {"intent", "why", "model", "priority"}) {
        if (auto value = arguments.value("--" + name)) {
            // A push option is one line.
            std::ranges::replace(*value, '\n', ' ');
            options.push_back(name + '=' + *value);
        }
    }
    if (const auto reviewer = arguments.value("--reviewer")) {
        std::erase(options, "review");
        options.push_back("review=" + *reviewer);
    }
    if (const auto source = arguments.value("--backport")) {
        options.push_back("backport=" + clone.require_commit(*source).hex());
    }
    return options;
}

std::string proposal_ref(const Clone& clone, const Arguments& arguments, const Remote& remote) {
    const auto topic = arguments.value("--topic");
    std::string ref = "refs/for/" + remote.target() + (topic ? '/' + *topic : "");
    if (topic && clone.try_git({"check-ref-format", ref}).exit_code != 0) {
        give_up(ErrorKind::invalid, fmt::format("\"{}\" cannot be a topic", *topic),
                "a topic follows the rules for branch names, as in fix-login");
    }
    return ref;
}

/// The worktree's intent, unless it has ended since, as after a push that did not wait or did not come through here.
std::optional<std::string> live_intent(const Clone& clone, const Arguments& arguments) {
    const TakenIntent taken(clone);
    auto id = taken.id();
    if (!id || arguments.has("--no-intent")) {
        return std::nullopt;
    }
    try {
        const Server server(clone, arguments);
        if (has_ended(server.call("GET", server.in_repository("/intents/" + *id)))) {
            taken.forget(*id);
            return std::nullopt;
        }
    } catch (const Failure& failure) {
        warn(fmt::format("cannot tell whether intent {} is still live: {}", *id, failure.error().message));
    }
    return id;
}

/// Adds `intent=` unless it is there, and returns the intent that the push names.
std::string name_intent(const Clone& clone, const Arguments& arguments, Words& options) {
    for (const std::string& option : options) {
        if (const auto [name, value] = cut(option, '='); name == "intent") {
            return std::string(value);
        }
    }
    const auto id = live_intent(clone, arguments);
    if (id) {
        options.push_back("intent=" + *id);
    }
    return id.value_or("");
}

struct Pushed {
    int exit_code = 0;
    Json outcome;
};

/// Passes on each line as it arrives, since the verdict can take a while. As JSON, it prints only the outcome.
Pushed push(const Clone& clone, const Words& options, const Words& target, bool as_json) {
    // Following tags would push them beside the proposal, and they would name commits that trunk never gets.
    Words command{"push", "--no-follow-tags", "--push-option=json"};
    for (const std::string& option : options) {
        command.push_back("--push-option=" + option);
    }
    command.insert(command.end(), target.begin(), target.end());
    Pushed verdict;
    std::string pending;
    std::string said;
    const auto relay = [&](std::string_view piece) {
        pending += piece;
        for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos; pending.erase(0, end + 1)) {
            const std::string_view line(pending.data(), end);
            if (line.starts_with(outcome_prefix)) {
                verdict.outcome = json_or_null(line.substr(outcome_prefix.size()));
            } else if (as_json) {
                said.append(line) += '\n';
            } else {
                tell(line.substr(0, line.find_last_not_of(" \r") + 1));
            }
        }
        return true;
    };
    Command git = clone.command(command);
    git.environment.push_back(std::string(checked_variable) + "=1");
    verdict.exit_code = Child(git).communicate({}, relay, relay);
    relay(pending.empty() ? "" : "\n");
    if (as_json && !verdict.outcome.is_null()) {
        say_json(verdict.outcome);
    } else if (as_json) {
        report_error({ErrorKind::uncertain, "the push got no verdict: " + complaint_of({verdict.exit_code, {}, said}),
                      "check the remote, your token and the server, then propose again: nothing lands twice"},
                     true);
        verdict.exit_code = verdict.exit_code != 0 ? verdict.exit_code : exit_unable;
    }
    return verdict;
}

/// Returns whether the proposal is refused.
bool report_silent_merges(const Clone& clone, const Arguments& arguments, CheckedPush& checked) {
    std::vector<Path> paths;
    for (const std::string& typed : arguments.all("--checked")) {
        paths.push_back(clone.path_from_root(typed));
    }
    const auto refusal = checked.refusal(paths);
    if (refusal && arguments.json()) {
        say_json(checked.to_outcome(*refusal));
    } else if (refusal) {
        tell_refusal(*refusal);
    }
    return refusal.has_value();
}

int propose(const Arguments& arguments) {
    const Clone clone;
    const Oid head = clone.find_commit("HEAD");
    if (!head) {
        give_up(ErrorKind::invalid, "there is no commit to propose", "commit your work first");
    }
    Words options = push_options(clone, arguments);
    const Remote remote = require_target(clone, arguments, require_remote(clone, arguments));
    const Words target{"--", remote.name, "HEAD:" + proposal_ref(clone, arguments, remote)};

    if (!arguments.has("--reland")) {
        require_no_foreign_landings(clone, remote, head);
    }
    CheckedPush checked(clone, remote, head);
    if (report_silent_merges(clone, arguments, checked)) {
        return exit_refused;
    }
    const std::string intent = name_intent(clone, arguments, options);
    if (!arguments.has("--no-captured")) {
        checked.add_captured_reads(options);
    }

    const auto [exit_code, outcome] = push(clone, options, target, arguments.json());
    // A repeat of an earlier landing closes no intent.
    if (json_text(outcome, "status") == "landed" && !intent.empty() && TakenIntent(clone).id() == intent) {
        std::ignore = live_intent(clone, arguments);
    }
    if (checked.finish(outcome)) {
        const ReadLog log(clone.git_directory());
        LastCall last = log.last_call();
        last.landed_since = true;
        log.set_last_call(last);
    }
    if (json_has(outcome, "turnSeconds") && !arguments.json()) {
        tell(fmt::format("turn: you have {} s to redo the work on the new trunk and propose it",
                         json_text(outcome, "turnSeconds")));
    }
    return exit_code;
}

}  // namespace

Subcommand propose_command() {
    constexpr auto repeated = Parameter::Count::repeated;
    return {"propose",
            "Land your commits on trunk or a protected branch, and wait for the verdict",
            {{"--read", "PATH", "Relied on this file, or its absence; DIR/ for the names in it", repeated},
             {"--read-at", "BLOB:PATH", "Relied on this version of a file", repeated},
             {"--read-lines", "A-B:PATH", "Relied on these lines, as they were before your commits", repeated},
             {"--read-symbol", "NAME:PATH", "Relied on this definition; Class.method names a member", repeated},
             {"--search", "TEXT", "Relied on which lines contain TEXT", repeated},
             {"--no-captured", "", "Leave out the reads that git ft reads shows"},
             {"--checked", "PATH", "What a rebase or a pull made of this path is right", repeated},
             branch_parameter(),
             to_trunk_parameter(),
             {"--backport", "COMMIT", "It repeats this commit of another branch, for the note"},
             {"--no-merge", "", "Come back, rather than merge, if a file you wrote has moved"},
             {"--squash", "", "Land all commits as one"},
             {"--reland", "", "Land it although the same work has landed before"},
             {"--no-wait", "", "Return once the proposal is queued"},
             {"--review", "", "Hold it for a colleague's review"},
             {"--reviewer", "USER", "Hold it for that one's"},
             {"--topic", "NAME", "Replace your live proposal on this topic"},
             {"--intent", "ID", "The intent that this change fulfils (default: the one taken here)"},
             {"--no-intent", "", "Leave the intent that was taken here open"},
             {"--why", "TEXT", "The reason, for the note"},
             {"--model", "NAME", "The model that wrote it, for the note"},
             {"--priority", "0..10", "Its place in the lane"},
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft propose
  git ft propose --read rate.ts --read-lines 10-25:../config.ts --why "Stop the retry storm"
  git ft propose --squash --topic fix-login --json
  git ft propose --branch release/1.2    the default, if your branch tracks that one

Paths start from the current directory. Each kind of read can be given many times.
Reads that an agent's hook has captured are sent too.
The exit code is that of git push: 0 means that the change is on trunk (with --no-wait, queued).)",
            propose};
}

}  // namespace ft::client
