#include "gitd/client/sync/replay.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "gitd/client/failure.hpp"
#include "gitd/client/sync/carried_reads.hpp"
#include "gitd/client/sync/same_edit.hpp"
#include "gitd/client/terminal.hpp"

namespace ft::client {
namespace {

struct Merged {
    Oid tree;  ///< With conflict markers where there are conflicts.
    bool clean = true;
    std::vector<Path> conflicts;
};

Oid printed_id(std::string_view output) {
    return Oid::from_hex(output.substr(0, Oid::size_hex)).value();
}

/// `git merge-tree` finds the merge base itself, so it is handed a stand-in for `onto` on the commit's own parent.
Merged merge_onto(const Clone& clone, const Unlanded& own, const Oid& onto) {
    const std::string stand_in = fmt::format("tree {0}\nparent {1}\nauthor {2}\ncommitter {2}\n\nTrunk\n", onto.hex(),
                                             own.commit.first_parent().hex(), "git-ft <git-ft@localhost> 0 +0000");
    const Oid other = printed_id(clone.git({"hash-object", "-t", "commit", "-w", "--stdin"}, stand_in));
    const Finished finished =
        clone.try_git({"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", other.hex(), own.id.hex()});
    const auto fields = split(finished.output, '\0');
    if (finished.exit_code > 1 || fields.empty()) {
        give_up(ErrorKind::internal, "git merge-tree failed: " + complaint_of(finished), "it needs git 2.39 or later");
    }
    Merged merged{printed_id(fields.front()), finished.exit_code == 0, {}};
    for (const std::string_view path : std::span(fields).subspan(1)) {
        merged.conflicts.emplace_back(std::string(path));
    }
    return merged;
}

/// Keeps the author and message, and takes the committer and signing from the user's settings, as a rebase does.
Oid copy_commit(const Clone& clone, const Commit& commit, const Oid& tree, const Oid& parent, bool sign) {
    const std::string_view encoding = commit.encoding.empty() ? "UTF-8" : commit.encoding;
    Command command = clone.command({"-c", fmt::format("i18n.commitEncoding={}", encoding), "commit-tree",
                                     sign ? "-S" : "--no-gpg-sign", "-p", parent.hex(), tree.hex()});
    command.environment.insert(command.environment.end(),
                               {fmt::format("GIT_AUTHOR_NAME={}", commit.author.name()),
                                fmt::format("GIT_AUTHOR_EMAIL={}", cut(cut(commit.author.line, '<').second, '>').first),
                                fmt::format("GIT_AUTHOR_DATE=@{}", commit.author.date())});
    const Finished finished = run(command, commit.message);
    if (finished.exit_code != 0) {
        give_up(ErrorKind::internal, "cannot copy a commit onto trunk: " + complaint_of(finished));
    }
    return printed_id(finished.output);
}

class Replayer {
public:
    Replayer(const Clone& clone, const Objects& objects, const SyncPlan& plan, const Oid& trunk, std::string trunk_name)
        : clone_(&clone),
          objects_(&objects),
          plan_(&plan),
          trunk_name_(std::move(trunk_name)),
          sign_(clone.git({"config", "--type=bool", "--default=false", "commit.gpgSign"}).starts_with("true")),
          tree_(read_commit(objects, trunk).tree),
          replay_{trunk, {}, {}} {}

    std::expected<Replay, Stop> run() {
        for (const Unlanded& own : plan_->unlanded) {
            if (auto stop = own.commit.parents.size() > 1 ? drop_merge(own) : take(own)) {
                return std::unexpected(std::move(*stop));
            }
        }
        if (conflict_) {
            return std::unexpected(std::move(*conflict_));
        }
        return std::move(replay_);
    }

private:
    /// A merge gives way to the commits that it joins, unless it holds work of its own.
    [[nodiscard]] std::optional<Stop> drop_merge(const Unlanded& own) const {
        const bool takes_one_side = std::ranges::any_of(own.commit.parents, [&](const Oid& parent) {
            return read_commit(*objects_, parent).tree == own.commit.tree;
        });
        // Taking one side, with nothing else to replay, is how a pull's conflict with a landed copy gets resolved.
        const bool only_merges =
            std::ranges::all_of(plan_->unlanded, [](const Unlanded& other) { return other.commit.parents.size() > 1; });
        const bool adds_nothing =
            own.commit.parents.size() == 2 && clone_
                                                  ->git({"show", "--remerge-diff", "--format=", "--name-only",
                                                         "--no-notes", "--no-show-signature", own.id.hex(), "--"})
                                                  .empty();
        if (adds_nothing || (takes_one_side && only_merges)) {
            return std::nullopt;
        }
        return Stop{"merge",
                    own.id,
                    fmt::format("the merge {} holds changes of its own, which a replay would lose",
                                describe(own.id, own.commit)),
                    {},
                    "git ft propose lands the branch as one commit; sync after that"};
    }

    [[nodiscard]] std::optional<Stop> take(const Unlanded& own) {
        if (!own.commit.first_parent()) {
            give_up(ErrorKind::invalid, describe(own.id, own.commit) + " shares no history with " + trunk_name_,
                    "start a branch from " + trunk_name_ + " and make the change there");
        }
        const Sides sides{read_commit(*objects_, own.commit.first_parent()).tree, tree_, own.commit.tree};
        if (sides.base == sides.trunk) {
            advance(own, sides.own);
            return std::nullopt;
        }
        if (auto paths = find_same_edits(*clone_, *objects_, sides); !paths.empty()) {
            return same_edit(own, std::move(paths));
        }
        for (const std::string& sentence : outdated_reads(*objects_, own.commit, tree_)) {
            replay_.warnings.push_back(
                fmt::format("{}: {}. The server will not see that now, so check the commit against it",
                            describe(own.id, own.commit), sentence));
        }
        Merged merged = merge_onto(*clone_, own, tree_);
        // The advice for a conflict is to rebase, so the remaining commits are still searched for a same edit.
        if (!merged.clean && !conflict_) {
            conflict_ = conflict(own, std::move(merged.conflicts));
        }
        advance(own, merged.tree);
        return std::nullopt;
    }

    void advance(const Unlanded& own, const Oid& tree) {
        tree_ = tree;
        if (conflict_) {
            return;
        }
        const bool in_place = own.commit.first_parent() == replay_.head;
        replay_.head = in_place ? own.id : copy_commit(*clone_, own.commit, tree, replay_.head, sign_);
        replay_.commits.push_back({own.id, replay_.head});
    }

    [[nodiscard]] std::string amended_hint(const Unlanded& own) const {
        return fmt::format(
            "it amends {0}, which has landed. Make the difference a commit of its own: "
            "git reset --soft {0} && git commit, then sync again",
            own.amends.abbreviated());
    }

    [[nodiscard]] Stop same_edit(const Unlanded& own, std::vector<Path> paths) const {
        return {"same-edit", own.id,
                fmt::format("trunk already has an edit that {} makes, and replaying would fold the two into one",
                            describe(own.id, own.commit)),
                std::move(paths),
                own.amends ? amended_hint(own)
                           : fmt::format("redo the edit on trunk: git branch old-{} && git reset --keep {}. "
                                         "Never rebase or merge it, because git folds such edits too",
                                         own.id.abbreviated(), trunk_name_)};
    }

    [[nodiscard]] Stop conflict(const Unlanded& own, std::vector<Path> paths) const {
        return {"conflict", own.id, describe(own.id, own.commit) + " conflicts with trunk", std::move(paths),
                own.amends ? amended_hint(own)
                           : fmt::format("to resolve it by hand, without the commits that have landed: "
                                         "git rebase --onto {} {}",
                                         trunk_name_, plan_->base.hex().substr(0, 12))};
    }

    const Clone* clone_;
    const Objects* objects_;
    const SyncPlan* plan_;
    std::string trunk_name_;
    bool sign_;
    Oid tree_;
    Replay replay_;
    std::optional<Stop> conflict_;
};

}  // namespace

std::expected<Replay, Stop> replay(const Clone& clone, const Objects& objects, const SyncPlan& plan, const Oid& trunk,
                                   const std::string& trunk_name) {
    return Replayer(clone, objects, plan, trunk, trunk_name).run();
}

}  // namespace ft::client
