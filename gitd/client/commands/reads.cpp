#include <fmt/core.h>

#include "gitd/client/capture/work_reads.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

std::size_t forget(const Clone& clone, const Arguments& arguments, const ReadLog& log) {
    Words paths;
    for (const std::string& typed : arguments.all("--forget")) {
        paths.push_back(clone.path_from_root(typed).str());
    }
    const Words& texts = arguments.all("--forget-search");
    const auto drop_notices = [&](Notices& notices) {
        notices.waiting.clear();
        notices.shown.resize(arguments.has("--clear") ? 0 : notices.shown.size());
    };
    // To update them makes their folder, which would turn capture on in a clone that is not set up.
    if (fs::exists(clone.own_directory())) {
        log.update_notices(drop_notices);
    }
    return log.erase_if([&](const LoggedRead& record) {
        const agent::ObservedRead& observed = record.observed;
        return arguments.has("--clear") || std::ranges::find(paths, observed.path) != paths.end() ||
               std::ranges::find_first_of(observed.literals.texts, texts) != observed.literals.texts.end();
    });
}

Json resolved_read_to_json(const ResolvedRead& resolved) {
    const agent::ObservedRead& observed = resolved.observed;
    const auto span_to_json = [](const LineRange& span) { return Json::array({span.first, span.last}); };
    return Json::object(
        {{"kind", kind_of(resolved)},
         {"path", observed.path.empty() ? "." : observed.path},
         {"commit", resolved.commit},
         {"blob", resolved.blob},
         {"lines", json_array(resolved.lines, span_to_json)},
         {"texts", observed.literals.texts},
         {"ignoreCase", observed.literals.ignore_case},
         {"globs", observed.globs},
         {"outdatedBy", json_array(resolved.outdated_by, [](const Path& path) { return path.str(); })}});
}

void show(const ReadSet& set) {
    for (const ResolvedRead& resolved : set.resolved_reads) {
        say(fmt::format("{:8} {} {}{}", kind_of(resolved), resolved.commit.abbreviated(), describe(resolved),
                        resolved.outdated_by.empty() ? "" : "  (outdated: look again)"));
    }
    if (set.resolved_reads.empty()) {
        say("No reads are captured in this worktree. git ft setup --agent NAME makes an agent record them.");
    }
}

int reads(const Arguments& arguments) {
    const Clone clone;
    const ReadLog log(clone.git_directory());
    if (arguments.has("--clear") || arguments.has("--forget") || arguments.has("--forget-search")) {
        const std::size_t count = forget(clone, arguments, log);
        arguments.json() ? say_json(Json::object({{"forgotten", count}})) : say("Forgot " + counted(count, "read"));
        return count > 0 || arguments.has("--clear") ? exit_done : exit_refused;
    }
    const Oid trunk = find_local_trunk(clone, with_target(clone, arguments, guess_remote(clone, arguments))).tip;
    const ReadSet set = WorkReads(clone, trunk, clone.find_commit("HEAD"), WorkReads::Uncommitted::included).set();
    if (arguments.json()) {
        say_json(Json::object({{"base", set.base},
                               {"reads", json_array(set.resolved_reads, resolved_read_to_json)},
                               {"options", Json(options_for(set, {}).options)}}));
    } else {
        show(set);
    }
    return exit_done;
}

}  // namespace

Subcommand reads_command() {
    constexpr auto repeated = Parameter::Count::repeated;
    return {"reads",
            "Show what the agent has read in this worktree, which propose will send",
            {{"--forget", "PATH", "Forget the reads, listings and searches of exactly this path", repeated},
             {"--forget-search", "TEXT", "Forget the searches for this text", repeated},
             {"--clear", "", "Forget them all"},
             branch_parameter(),
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft reads
  git ft reads --forget CHANGELOG.md    the change does not rely on it
  git ft reads --clear                  after giving up a task

git ft setup --agent NAME turns capture on. A landing clears the reads, except for work that it leaves behind.)",
            reads};
}

}  // namespace ft::client
