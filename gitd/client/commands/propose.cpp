#include <algorithm>

#include <fmt/core.h>

#include "gitd/client/commands/commands.hpp"
#include "gitd/client/failure.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/terminal.hpp"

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
          std::pair{"--no-wait", "wait=no"}, std::pair{"--json", "json"}}) {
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
    return options;
}

Words push_command(const Clone& clone, const Arguments& arguments) {
    // Following tags would push them beside the proposal, and they would name commits that trunk never gets.
    Words push{"push", "--no-follow-tags"};
    for (const std::string& option : push_options(clone, arguments)) {
        push.push_back("--push-option=" + option);
    }
    const Remote remote = require_remote(clone, arguments);
    const auto topic = arguments.value("--topic");
    const std::string ref = "refs/for/" + remote.trunk + (topic ? '/' + *topic : "");
    if (topic && clone.try_git({"check-ref-format", ref}).exit_code != 0) {
        give_up(ErrorKind::invalid, fmt::format("\"{}\" cannot be a topic", *topic),
                "a topic follows the rules for branch names, as in fix-login");
    }
    push.insert(push.end(), {"--", remote.name, "HEAD:" + ref});
    return push;
}

/// Passes on each line as it arrives, since the verdict can take a while.
int push_aloud(const Command& push) {
    std::string pending;
    const auto relay = [&pending](std::string_view piece) {
        pending += piece;
        for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos; pending.erase(0, end + 1)) {
            const std::string_view line(pending.data(), end);
            tell(line.substr(0, line.find_last_not_of(" \r") + 1));
        }
        return true;
    };
    const int exit_code = Child(push).communicate({}, relay, relay);
    relay(pending.empty() ? "" : "\n");
    return exit_code;
}

int push_for_outcome(const Command& push) {
    const Finished pushed = run(push);
    std::optional<Json> outcome;
    for (const std::string_view line : split(pushed.errors, '\n')) {
        if (line.starts_with(outcome_prefix)) {
            outcome = Json::parse_object(line.substr(outcome_prefix.size()));
        }
    }
    if (outcome) {
        say_json(*outcome);
        return pushed.exit_code;
    }
    report_error({ErrorKind::uncertain, "the push got no verdict: " + complaint_of(pushed),
                  "check the remote, your token and the server, then propose again: nothing lands twice"},
                 true);
    return pushed.exit_code != 0 ? pushed.exit_code : exit_unable;
}

int propose(const Arguments& arguments) {
    const Clone clone;
    if (!clone.find_commit("HEAD")) {
        give_up(ErrorKind::invalid, "there is no commit to propose", "commit your work first");
    }
    const Command push = clone.command(push_command(clone, arguments));
    return arguments.json() ? push_for_outcome(push) : push_aloud(push);
}

}  // namespace

Subcommand propose_command() {
    constexpr auto repeated = Parameter::Count::repeated;
    return {"propose",
            "Land your commits on trunk, and wait for the verdict",
            {{"--read", "PATH", "Relied on this file, or its absence; DIR/ for the names in it", repeated},
             {"--read-at", "BLOB:PATH", "Relied on this version of a file", repeated},
             {"--read-lines", "A-B:PATH", "Relied on these lines, as they were before your commits", repeated},
             {"--search", "TEXT", "Relied on which lines contain TEXT", repeated},
             {"--no-merge", "", "Come back, rather than merge, if a file you wrote has moved"},
             {"--squash", "", "Land all commits as one"},
             {"--reland", "", "Land it although the same work has landed before"},
             {"--no-wait", "", "Return once the proposal is queued"},
             {"--topic", "NAME", "Replace your live proposal on this topic"},
             {"--intent", "ID", "The intent that this change fulfils"},
             {"--why", "TEXT", "The reason, for the note"},
             {"--model", "NAME", "The model that wrote it, for the note"},
             {"--priority", "0..10", "Its place in the lane"},
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft propose
  git ft propose --read rate.ts --read-lines 10-25:../config.ts --why "Stop the retry storm"
  git ft propose --squash --topic fix-login --json

Paths start from the current directory. Each kind of read can be given many times.
The exit code is that of git push: 0 means that the change is on trunk (with --no-wait, queued).)",
            propose};
}

}  // namespace ft::client
