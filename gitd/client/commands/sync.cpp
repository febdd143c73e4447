#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "gitd/client/clone_objects.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/failure.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/sync/replay.hpp"
#include "gitd/client/terminal.hpp"
#include "notes/git/tree_diff.hpp"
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

/// Git would quietly accept a staged edit that equals trunk's, which folds the two, so this does not leave it to git.
std::vector<Path> uncommitted_in_the_way(const Clone& clone, const Objects& objects, const Oid& from, const Oid& to) {
    const std::string status =
        clone.git({"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all"});
    std::set<Path> dirty;
    for (const std::string_view line : split(status, '\0')) {
        dirty.emplace(std::string(line.substr(3)));
    }
    Trees trees(objects);
    std::vector<Path> paths;
    for (const Change& change :
         diff_trees(trees, from ? read_commit(objects, from).tree : Oid{}, read_commit(objects, to).tree)) {
        std::error_code absent;
        const auto on_disk = fs::symlink_status(clone.worktree() / change.path.str(), absent);
        if (dirty.contains(change.path) ||
            (!change.before.exists() && fs::exists(on_disk) && !fs::is_directory(on_disk))) {
            paths.push_back(change.path);
        }
    }
    return paths;
}

/// Moves the branch, the index and the files in one step. Uncommitted changes stay, staged or not, as they are.
std::optional<Stop> move_head(const Clone& clone, const Objects& objects, const Oid& from, const Oid& to) {
    constexpr const char* hint = "commit those changes, or move the files away, then sync again";
    if (auto paths = uncommitted_in_the_way(clone, objects, from, to); !paths.empty()) {
        return Stop{"uncommitted", {}, "trunk has changed files in which you have uncommitted work", paths, hint};
    }
    if (clone.find_commit("HEAD") != from) {
        give_up(ErrorKind::busy, "HEAD moved while this was running, so nothing was changed", "sync again");
    }
    Words checkout{"checkout", "--quiet", "--no-overwrite-ignore", "--detach"};
    if (const auto branch = clone.follow_ref("HEAD")) {
        checkout.back() = "-B" + branch->substr(std::string_view("refs/heads/").size());
    }
    checkout.insert(checkout.end(), {to.hex(), "--"});
    Command command = clone.command(checkout);
    command.environment.emplace_back("GIT_REFLOG_ACTION=ft sync");
    const Finished finished = run(command);
    if (clone.find_commit("HEAD") != to) {
        return Stop{"uncommitted", {}, "git cannot move the worktree: " + complaint_of(finished), {}, hint};
    }
    if (finished.exit_code != 0) {
        warn("the post-checkout hook failed: " + complaint_of(finished));
    }
    if (from) {
        clone.git({"update-ref", "--no-deref", "ORIG_HEAD", from.hex()});
    }
    return std::nullopt;
}

Oid last_mover(const Clone& clone, const Oid& trunk, const Path& path) {
    const auto found = clone.ids({"rev-list", "-1", trunk.hex(), "--", ":(top,literal)" + path.str()});
    return found.empty() ? Oid{} : found.front();
}

int report_stop(const Clone& clone, const Objects& objects, const Oid& trunk, const Stop& stop, bool as_json) {
    if (as_json) {
        const auto path_to_json = [&](const Path& path) {
            return Json::object({{"path", path.str()}, {"movedBy", last_mover(clone, trunk, path)}});
        };
        say_json(Json::object({{"status", "stopped"},
                               {"trunk", trunk},
                               {"code", stop.code},
                               {"commit", stop.commit},
                               {"message", stop.message},
                               {"paths", Json::array(stop.paths, path_to_json)},
                               {"hint", stop.hint}}));
        return exit_refused;
    }
    tell(stop.code + ": " + stop.message);
    for (const Path& path : std::span(stop.paths).first(std::min(stop.paths.size(), paths_shown_max))) {
        std::string line = "  " + path.str();
        if (const Oid mover = last_mover(clone, trunk, path)) {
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
    const Remote remote = require_remote(clone, arguments);
    const Oid trunk = fetch_trunk(clone, remote);
    if (!trunk) {
        give_up(ErrorKind::not_found, remote.name + " has no trunk yet",
                fmt::format("an admin imports one: git push {} HEAD:refs/heads/{}", remote.name, remote.trunk));
    }
    const CloneObjects objects(clone);
    const Oid head = clone.find_commit("HEAD");
    const SyncPlan plan = head ? plan_sync(clone, objects, head, trunk) : SyncPlan{};
    const auto replayed = replay(clone, objects, plan, trunk, remote.tracking_name());
    if (!replayed) {
        return report_stop(clone, objects, trunk, replayed.error(), arguments.json());
    }
    const bool moves = replayed->head != head;
    if (const auto stop = moves ? move_head(clone, objects, head, replayed->head) : std::nullopt) {
        return report_stop(clone, objects, trunk, *stop, arguments.json());
    }
    if (arguments.json()) {
        say_json(Json::object({{"status", moves ? "synced" : "unchanged"},
                               {"trunk", trunk},
                               {"head", replayed->head},
                               {"landed", Json::array(plan.landed, replaced_to_json)},
                               {"unlanded", Json::array(replayed->commits, replaced_to_json)},
                               {"warnings", Json::array(replayed->warnings)}}));
    } else {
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
            {remote_parameter(), trunk_parameter()},
            R"(  git ft sync                      in place of git pull --rebase
  git ft propose && git ft sync    land, then continue from the landed copies

It does all or nothing. On a conflict, an edit that trunk already has, or uncommitted work
in a file that trunk has changed, it says so, changes nothing and exits with 1.)",
            sync};
}

}  // namespace ft::client
