#include "gitd/client/sync/replay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "gitd/client/sync/carried_reads.hpp"
#include "gitd/client/sync/merger.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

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
    return Oid::from_hex(trim(finished.output)).value();
}

class Replayer {
public:
    Replayer(const Clone& clone, const CloneObjects& objects, const SyncPlan& plan, const Oid& trunk,
             const Remote& remote)
        : clone_(&clone),
          objects_(&objects),
          plan_(&plan),
          trunk_(trunk),
          trunk_name_(remote.tracking_name()),
          trunk_tree_(read_commit(objects, trunk).tree),
          merger_(clone, objects, policy_commit(clone, remote, trunk)) {}

    std::expected<Replay, SyncStop> run() {
        for (const Unlanded& own : plan_->unlanded) {
            if (auto stop = own.commit.parents.size() > 1 ? drop_merge(own) : take(own)) {
                return std::unexpected(std::move(*stop));
            }
        }
        std::vector<Oid> trees;
        std::ranges::transform(steps_, std::back_inserter(trees), &Step::tree_after);
        if (!steps_.empty() && (plan_->base != trunk_ || steps_.size() != plan_->unlanded.size())) {
            auto merged = merger_.as_server(steps_, trunk_tree_);
            if (!merged) {
                return std::unexpected(explain(std::move(merged.error())));
            }
            trees = std::move(*merged);
        }
        Replay made = copy_commits(trees);
        for (const PathProblem& use :
             steps_.empty() ? std::vector<PathProblem>{}
                            : merger_.broken_references(
                                  {steps_.front().tree_before, trunk_tree_, steps_.back().tree_after}, trees.back())) {
            made.warnings.push_back(fmt::format("{} {}. Mend that before you propose", use.path.str(), use.reason));
        }
        return made;
    }

private:
    /// A merge gives way to the commits that it joins, unless it holds work of its own.
    [[nodiscard]] std::optional<SyncStop> drop_merge(const Unlanded& own) const {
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
        return SyncStop{"merge",
                        own.id,
                        fmt::format("the merge {} holds changes of its own, which a replay would lose",
                                    describe(own.id, own.commit)),
                        {},
                        "git ft propose lands the branch as one commit; sync after that"};
    }

    [[nodiscard]] std::optional<SyncStop> take(const Unlanded& own) {
        if (!own.commit.first_parent()) {
            give_up(ErrorKind::invalid, describe(own.id, own.commit) + " shares no history with " + trunk_name_,
                    "start a branch from " + trunk_name_ + " and make the change there");
        }
        taken_.push_back(&own);
        steps_.push_back({own.id, read_commit(*objects_, own.commit.first_parent()).tree, own.commit.tree});
        return std::nullopt;
    }

    [[nodiscard]] Replay copy_commits(const std::vector<Oid>& trees) const {
        const bool sign =
            clone_->git({"config", "--type=bool", "--default=false", "commit.gpgSign"}).starts_with("true");
        Replay made{trunk_, {}, {}};
        for (std::size_t at = 0; at < taken_.size(); ++at) {
            const Unlanded& own = *taken_[at];
            const Sides sides{steps_[at].tree_before, at == 0 ? trunk_tree_ : trees[at - 1], steps_[at].tree_before};
            for (const PathProblem& read : outdated_reads(*objects_, own.commit, sides)) {
                made.warnings.push_back(fmt::format("{}: {} {}. Check the commit against that",
                                                    describe(own.id, own.commit), read.path.str(), read.reason));
            }
            if (trees[at] == sides.trunk && steps_[at].tree_after != sides.base) {
                made.warnings.push_back(describe(own.id, own.commit) + " is left out: trunk has all of it already");
                continue;
            }
            const bool in_place = own.commit.first_parent() == made.head;
            made.head = in_place ? own.id : copy_commit(*clone_, own.commit, trees[at], made.head, sign);
            made.commits.push_back({own.id, made.head});
        }
        return made;
    }

    /// Finds the commit that `problems` come from. The advice for a conflict is to rebase, so the commits are followed
    /// as git would merge them, and a same edit in any of them comes first.
    [[nodiscard]] SyncStop explain(std::vector<PathProblem> problems) const {
        std::optional<SyncStop> first_conflict;
        Oid tree = trunk_tree_;
        for (std::size_t at = 0; at < taken_.size(); ++at) {
            ComparedMerge compared = merger_.compare({steps_[at].tree_before, tree, steps_[at].tree_after});
            if (!compared.same_edits.empty()) {
                return same_edit(*taken_[at], compared.same_edits);
            }
            if (!compared.problems.empty() && !first_conflict) {
                first_conflict = conflict(*taken_[at], std::move(compared.problems));
            }
            tree = compared.merged.tree;
        }
        return first_conflict ? *first_conflict : conflict(*taken_.back(), std::move(problems));
    }

    [[nodiscard]] std::string amended_hint(const Unlanded& own) const {
        return fmt::format(
            "it amends {0}, which has landed. Make the difference a commit of its own: "
            "git reset --soft {0} && git commit, then sync again",
            own.amends.abbreviated());
    }

    [[nodiscard]] SyncStop same_edit(const Unlanded& own, const std::vector<SameEdit>& edits) const {
        std::vector<PathProblem> paths;
        std::ranges::transform(edits, std::back_inserter(paths),
                               [](const SameEdit& edit) { return PathProblem{Code::same_edit, edit.path}; });
        return {"same-edit", own.id,
                fmt::format("trunk already has an edit that {} makes, and replaying would fold the two into one",
                            describe(own.id, own.commit)),
                std::move(paths),
                own.amends ? amended_hint(own)
                           : fmt::format("redo the edit on trunk: git branch old-{} && git reset --keep {}. "
                                         "Never rebase or merge it, because git folds such edits too",
                                         plan_->unlanded.back().id.abbreviated(), trunk_name_)};
    }

    [[nodiscard]] SyncStop conflict(const Unlanded& own, std::vector<PathProblem> paths) const {
        // Trunk by its id, since a later one may hold an edit that git would fold.
        return {"conflict", own.id, describe(own.id, own.commit) + " conflicts with trunk", std::move(paths),
                own.amends ? amended_hint(own)
                           : fmt::format("correct each of those files by hand, even if git merges it without asking, "
                                         "and then git ft propose. Start with: git rebase --onto {} {}",
                                         trunk_.hex().substr(0, 12), plan_->base.hex().substr(0, 12))};
    }

    const Clone* clone_;
    const CloneObjects* objects_;
    const SyncPlan* plan_;
    Oid trunk_;
    std::string trunk_name_;
    Oid trunk_tree_;
    Merger merger_;
    std::vector<const Unlanded*> taken_;  ///< The commits that are no merges.
    std::vector<Step> steps_;             ///< One for each of `taken_`.
};

}  // namespace

std::expected<Replay, SyncStop> replay(const Clone& clone, const CloneObjects& objects, const SyncPlan& plan,
                                       const Oid& trunk, const Remote& remote) {
    return Replayer(clone, objects, plan, trunk, remote).run();
}

}  // namespace ft::client
