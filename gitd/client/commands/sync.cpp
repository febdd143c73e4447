#include <algorithm>

#include <fmt/core.h>

#include "gitd/client/blame.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/sync/landed_branches.hpp"
#include "gitd/client/sync/move_head.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "notes/verify.hpp"

namespace ft::client {
namespace {

constexpr std::size_t paths_shown_max = 20;

void require_idle_worktree(const Clone& clone) {
    if (clone.worktree().empty()) {
        give_up(ErrorKind::invalid, "there is no worktree here to sync", "git fetch updates a bare repository");
    }
    for (const auto& [mark, command] :
         {std::pair{"rebase-merge", "rebase"}, std::pair{"rebase-apply", "rebase"}, std::pair{"MERGE_HEAD", "merge"},
          std::pair{"CHERRY_PICK_HEAD", "cherry-pick"}, std::pair{"REVERT_HEAD", "revert"}}) {
        if (fs::exists(clone.git_directory() / mark)) {
            give_up(ErrorKind::conflict, fmt::format("a {} is in progress", command),
                    fmt::format("finish it, or leave it with git {} --abort, then sync again", command));
        }
    }
}

int report_stop(const Clone& clone, const Objects& objects, const Oid& trunk, const SyncStop& stop, bool as_json) {
    if (as_json) {
        const auto path_to_json = [&](const PathProblem& item) {
            Json object =
                Json::object({{"path", item.path.str()}, {"movedBy", last_change(clone, trunk.hex(), item.path)}});
            if (!item.reason.empty()) {
                object["reason"] = item.reason;
            }
            return object;
        };
        say_json(Json::object({{"status", "stopped"},
                               {"trunk", trunk},
                               {"code", stop.code},
                               {"commit", stop.commit},
                               {"message", stop.message},
                               {"paths", json_array(stop.paths, path_to_json)},
                               {"hint", stop.hint}}));
        return exit_refused;
    }
    tell(stop.code + ": " + stop.message);
    for (const PathProblem& item : std::span(stop.paths).first(std::min(stop.paths.size(), paths_shown_max))) {
        std::string line = "  " + item.path.str() + (item.reason.empty() ? "" : " ") + item.reason;
        if (const Oid mover = last_change(clone, trunk.hex(), item.path)) {
            const Commit commit = read_commit(objects, mover);
            const auto claim = claim_of(commit);
            line += fmt::format(", last changed by {} ({})", describe(mover, commit),
                                claim ? claim->agent : commit.author.name());
        }
        tell(line);
    }
    if (stop.paths.size() > paths_shown_max) {
        tell(fmt::format("  and {} more", stop.paths.size() - paths_shown_max));
    }
    tell("Your branch and your files are as they were.");
    tell("hint: " + stop.hint);
    return exit_refused;
}

Json replaced_to_json(const Replaced& commit) {
    return Json::object({{"from", commit.from}, {"to", commit.to}});
}

void say_synced(const Objects& objects, const SyncPlan& plan, const Replay& replayed, const std::string& place) {
    for (const auto& [from, to] : plan.landed) {
        say(fmt::format("landed    {} as {}", describe(from, read_commit(objects, from)), to.abbreviated()));
    }
    for (const auto& [from, to] : replayed.commits) {
        if (from != to) {
            say(fmt::format("replayed  {} as {}", describe(from, read_commit(objects, from)), to.abbreviated()));
        }
    }
    say(place +
        (replayed.commits.empty() ? "" : ", with " + counted(replayed.commits.size(), "commit") + " to propose"));
    std::ranges::for_each(replayed.warnings, warn);
}

int sync(const Arguments& arguments) {
    const Clone clone;
    require_idle_worktree(clone);
    Remote remote = require_remote(clone, arguments);
    Oid trunk = fetch_trunk(clone, remote);
    if (!trunk) {
        give_up(ErrorKind::not_found, remote.name + " has no trunk yet",
                fmt::format("an admin imports one: git push {} HEAD:refs/heads/{}", remote.name, remote.trunk));
    }
    // Trunk comes first, since its policy says which branches are protected.
    remote = require_target(clone, arguments, remote);
    require_no_foreign_landings(clone, remote, clone.find_commit("HEAD"));
    trunk = remote.branch.empty() ? trunk : fetch_trunk(clone, remote);
    const CloneObjects objects(clone);
    const Oid head = clone.find_commit("HEAD");
    const SyncPlan plan = head ? plan_sync(clone, objects, head, trunk) : SyncPlan{};
    const auto replayed = replay(clone, objects, plan, trunk, remote);
    if (!replayed) {
        return report_stop(clone, objects, trunk, replayed.error(), arguments.json());
    }
    const bool moves = replayed->head != head;
    if (const auto stop = moves ? move_head(clone, objects, head, replayed->head) : std::nullopt) {
        return report_stop(clone, objects, trunk, *stop, arguments.json());
    }
    const bool keeps = arguments.has("--keep-branches");
    const auto deleted = keeps ? std::vector<DeletedBranch>{} : delete_landed_branches(clone, objects, remote, trunk);
    if (arguments.json()) {
        const auto to_json = [](const DeletedBranch& gone) {
            return Json::object({{"name", gone.name}, {"tip", gone.tip}});
        };
        say_json(Json::object({{"status", moves ? "synced" : "unchanged"},
                               {"branch", remote.target()},
                               {"trunk", trunk},
                               {"head", replayed->head},
                               {"landed", json_array(plan.landed, replaced_to_json)},
                               {"unlanded", json_array(replayed->commits, replaced_to_json)},
                               {"deletedBranches", json_array(deleted, to_json)},
                               {"warnings", replayed->warnings}}));
    } else {
        for (const auto& [name, tip] : deleted) {
            say(fmt::format("deleted   the branch {}, which has landed; it was at {}", name, tip.abbreviated()));
        }
        say_synced(
            objects, plan, *replayed,
            fmt::format("{} on {} at {}", moves ? "Now" : "Already", remote.tracking_name(), trunk.abbreviated()));
    }
    return exit_done;
}

}  // namespace

Subcommand sync_command() {
    return {"sync",
            "Move onto the newest trunk, dropping your commits that have landed",
            {{"--keep-branches", "", "Do not delete the local branches that have landed"},
             branch_parameter(),
             to_trunk_parameter(),
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft sync                      before you start, and when a proposal comes back
  git ft propose && git ft sync    land, then continue from the landed copies

Work that tracks a protected branch moves onto that one. It merges as the server does, and does all or nothing. On a conflict, an edit that trunk already has,
or uncommitted work in a file that trunk has changed, it changes nothing and exits with 1.)",
            sync};
}

}  // namespace ft::client
