#include "gitd/client/push/silent_merges.hpp"

#include <fmt/core.h>

#include "gitd/client/capture/resolved_read.hpp"
#include "gitd/client/capture/unfinished_work.hpp"
#include "gitd/client/push/base_changes.hpp"
#include "gitd/client/push/jujutsu_rebases.hpp"
#include "gitd/client/sync/carried_reads.hpp"
#include "gitd/client/sync/merger.hpp"
#include "gitd/client/sync/plan.hpp"
#include "gitd/client/terminal.hpp"
#include "lanes/merge/file_names.hpp"
#include "lanes/validate/read_syntax.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft::client {
namespace {

/// A file that git merged and the server would not have.
struct SilentMerge {
    PathProblem problem;
    Entry own;
    std::vector<Hunk> hunks;  ///< Where in `own` the trouble is. With none, it is the whole file.
};

/// Where the boundary above old line `line` is on the new side. Within a hunk, that is its start or its end.
std::size_t boundary_after(const LineDiff& diff, std::size_t line, bool is_end) {
    std::size_t moved = line;
    for (const Hunk& hunk : diff.hunks) {
        if (line > hunk.old_end || (line == hunk.old_end && !(hunk.is_insertion() && is_end))) {
            moved = line - hunk.old_end + hunk.new_end;
        } else if (line > hunk.old_begin) {
            return is_end ? hunk.new_end : hunk.new_begin;
        }
    }
    return moved;
}

/// Whether `now` differs from git's own result in the lines that were in trouble.
bool is_redone(const Objects& objects, const SilentMerge& merge, const Entry& by_git, const Entry& now) {
    if (by_git.id == now.id || merge.hunks.empty() || !by_git.is_file() || !now.is_file() ||
        is_lockfile(merge.problem.path)) {
        return by_git.id != now.id;
    }
    const LineDiff carried(content_of(objects, merge.own), content_of(objects, by_git));
    const LineDiff since(carried.new_blob, content_of(objects, now));
    return std::ranges::any_of(merge.hunks, [&](const Hunk& own) {
        const std::size_t begin = boundary_after(carried, own.new_begin, false);
        const std::size_t end = std::max(begin, boundary_after(carried, own.new_end, true));
        // Lines that were only added or removed are redone beside themselves.
        const std::size_t reach = own.is_insertion() || begin == end ? 1 : 0;
        return std::ranges::any_of(since.hunks, [&](const Hunk& edit) {
            return edit.old_begin < end + reach && edit.old_end + reach > begin;
        });
    });
}

class SilentMergeFinder {
public:
    SilentMergeFinder(const Clone& clone, const CloneObjects& objects, const Remote& remote, const Oid& head,
                      const Oid& trunk, std::set<std::string> left_behind)
        : clone_(&clone),
          objects_(&objects),
          trees_(objects),
          head_(head),
          trunk_(trunk),
          left_behind_(std::move(left_behind)),
          merger_(clone, objects, policy_commit(clone, remote, trunk)) {}

    /// Each commit of `from` that `onto` lacks, in turn, as a rebase takes them.
    void add_rebase(const Oid& from, const Oid& onto) {
        const auto plan = plan_across(from, onto);
        if (!plan) {
            return;
        }
        // Git leaves out a commit whose patch trunk has had, whatever became of that since.
        const std::string marked = clone_->git(
            {"rev-list", "--cherry-mark", "--right-only", "--no-merges", onto.hex() + "..." + from.hex(), "--"});
        std::vector<SilentMerge> found;
        Oid tree = tree_of(onto);
        for (const Unlanded& own : plan->unlanded) {
            if (own.commit.parents.size() != 1) {
                continue;
            }
            const Sides sides{tree_of(own.commit.first_parent()), tree, own.commit.tree};
            std::vector<SilentMerge> more;
            if (marked.contains('=' + own.id.hex())) {
                add_dropped(sides, describe(own.id, own.commit), more);
            } else {
                tree = add_merged(sides, describe(own.id, own.commit), more);
            }
            // An amended copy of the user's own landing is meant to fold into it.
            std::ranges::copy_if(more, std::back_inserter(found), [&](const SilentMerge& merge) {
                return (!own.amends || merge.problem.code != Code::same_edit) && !is_left_behind(own.commit);
            });
        }
        keep_unless_redone(found, tree, onto);
        add_trailers(*plan, from, onto);
    }

    void add_cherry_pick(const Oid& id, const Oid& onto) {
        const Commit commit = read_commit(*objects_, id);
        const Oid parent = commit.first_parent();
        if (parent && !is_left_behind(commit) && crosses_trunk(parent, onto)) {
            std::vector<SilentMerge> found;
            const Oid tree = add_merged({tree_of(parent), tree_of(onto), commit.tree}, describe(id, commit), found);
            keep_unless_redone(found, tree, onto);
            add_trailers({.unlanded = {{id, commit}}, .base = parent}, id, onto);
        }
    }

    void add_stash(const Oid& id, const Oid& onto) {
        const Commit stash = read_commit(*objects_, id);
        if (!crosses_trunk(stash.first_parent(), onto)) {
            return;
        }
        const Sides sides{tree_of(stash.first_parent()), tree_of(onto), stash.tree};
        std::vector<SilentMerge> found;
        const Oid tree = add_merged(sides, "the stash " + describe(id, stash), found);
        const Oid untracked = stash.parents.size() > 2 ? tree_of(stash.parents[2]) : Oid{};
        std::vector<Change> changes = diff_trees(trees_, {}, untracked);
        // If trunk has all that a stash holds, nothing shows whether the stash was applied.
        const bool leaves_no_trace = tree == sides.trunk && changes.empty();
        std::ranges::move(diff_trees(trees_, sides.base, sides.own), std::back_inserter(changes));
        const bool is_listed =
            clone_->try_git({"rev-list", "--walk-reflogs", "refs/stash", "--"}).output.contains(id.hex());
        if ((leaves_no_trace && !is_listed) ||
            has_any_of(changes, onto, is_listed ? Words{} : uncommitted_paths(*clone_))) {
            keep_unless_redone(found, tree, onto);
        }
    }

    /// `tree` holds the uncommitted edits on `from`, unless it is a merge's result, which has all of trunk's changes.
    void add_checkout(const Oid& from, const Oid& tree, const Oid& onto) {
        const auto is_lacking = [&](const Change& change) { return trees_.find(tree, change.path) == change.before; };
        if (crosses_trunk(from, onto) &&
            std::ranges::any_of(diff_trees(trees_, trunk_tree_in(from), trunk_tree_in(onto)), is_lacking)) {
            std::vector<SilentMerge> found;
            const Oid merged =
                add_merged({tree_of(from), tree_of(onto), tree}, "your uncommitted edits at a checkout", found);
            keep_unless_redone(found, merged, onto);
        }
    }

    /// With `knows_stale`, the server has told the user of the reads that the sync went past.
    void add_sync(const Oid& from, const Oid& result, bool knows_stale) {
        const Oid onto = fork_point(*clone_, result, trunk_);
        const auto plan = plan_across(from, onto);
        if (plan) {
            add_references({tree_of(plan->base), tree_of(onto), tree_of(from)});
        }
        if (plan && !knows_stale) {
            add_trailers(*plan, from, onto);
        }
    }

    /// The merges that `head` itself contains.
    void add_merges() {
        if (clone_->ids({"rev-list", "--merges", "-1", head_.hex(), '^' + trunk_.hex(), "--"}).empty()) {
            return;
        }
        for (const Unlanded& merge : plan_sync(*clone_, *objects_, head_, trunk_).unlanded) {
            for (const Oid& other : std::span(merge.commit.parents).subspan(merge.commit.parents.empty() ? 0 : 1)) {
                add_merge(describe(merge.id, merge.commit), merge.commit.first_parent(), other);
            }
        }
    }

    [[nodiscard]] std::vector<PathProblem> take() { return std::exchange(problems_, {}); }

private:
    [[nodiscard]] Oid tree_of(const Oid& commit) const { return read_commit(*objects_, commit).tree; }

    [[nodiscard]] Oid trunk_tree_in(const Oid& commit) const { return tree_of(fork_point(*clone_, commit, trunk_)); }
    [[nodiscard]] bool is_left_behind(const Commit& commit) const { return left_behind_.contains(identity_of(commit)); }

    /// Whether the work since `onto`, or one of the `uncommitted` paths, has a file of `changes`, even under a new
    /// name.
    [[nodiscard]] bool has_any_of(const std::vector<Change>& changes, const Oid& onto, const Words& uncommitted) {
        const std::vector<Change> work = diff_trees(trees_, tree_of(onto), tree_of(head_));
        return std::ranges::any_of(changes, [&](const Change& change) {
            return std::ranges::count(uncommitted, change.path.str()) > 0 ||
                   std::ranges::any_of(work, [&](const Change& done) {
                       return done.path == change.path || (done.after.exists() && done.after.id == change.after.id);
                   });
        });
    }

    [[nodiscard]] bool crosses_trunk(const Oid& from, const Oid& onto) const {
        const Oid before = fork_point(*clone_, from, trunk_);
        const Oid after = onto ? fork_point(*clone_, onto, trunk_) : Oid{};
        return before && after && before != after;
    }

    /// The work that went from `from` to `onto`, if there is any and it met other people's on the way.
    [[nodiscard]] std::optional<SyncPlan> plan_across(const Oid& from, const Oid& onto) const {
        SyncPlan plan = crosses_trunk(from, onto) ? plan_sync(*clone_, *objects_, from, onto) : SyncPlan{};
        return plan.unlanded.empty() || !plan.base ? std::nullopt : std::optional(std::move(plan));
    }

    void add_merge(const std::string& merge, const Oid& first, const Oid& second) {
        const Oid first_fork = fork_point(*clone_, first, trunk_);
        const bool second_is_newer = first_fork && fork_point(*clone_, first_fork, second) == first_fork;
        const Oid& own = second_is_newer ? first : second;
        const Oid& onto = second_is_newer ? second : first;
        const auto plan = plan_across(own, onto);
        if (!plan) {
            return;
        }
        const Oid fork = fork_point(*clone_, own, onto);
        Oid base = tree_of(fork);
        // Own commits that have landed are on both sides, and belong to the base.
        if (!plan->landed.empty() && fork_point(*clone_, plan->landed.back().to, fork) != plan->landed.back().to) {
            const Oid landed = plan->landed.back().from;
            base = merger_.as_git({tree_of(fork_point(*clone_, landed, fork)), base, tree_of(landed)}).tree;
        }
        std::vector<SilentMerge> found;
        add_merged({base, tree_of(onto), tree_of(own)}, "the branch before " + merge, found);
        if (!found.empty()) {
            // The order of the parents decides that of the lines under `merge=union`.
            keep_unless_redone(found, merger_.as_git({base, tree_of(first), tree_of(second)}).tree, onto);
        }
        add_trailers(*plan, own, onto);
    }

    /// Dropping a commit loses nothing if the server would fold all of it into what trunk has now.
    void add_dropped(const Sides& sides, const std::string& work, std::vector<SilentMerge>& found) {
        if (merger_.as_server({Step{{}, sides.base, sides.own}}, sides.trunk) == std::vector{sides.trunk}) {
            return;
        }
        for (const Change& change : diff_trees(trees_, sides.base, sides.own)) {
            const std::string reason = fmt::format("got the same edit on trunk, so git dropped {}", work);
            found.push_back(
                {{Code::same_edit, change.path, reason},
                 change.after,
                 LineDiff(content_of(*objects_, change.before), content_of(*objects_, change.after)).hunks});
        }
    }

    /// What the two sides break between them, as far as it is still broken in the work as it stands.
    void add_references(const Sides& sides) {
        std::ranges::move(merger_.broken_references(sides, tree_of(head_)), std::back_inserter(problems_));
    }

    /// Returns git's result.
    Oid add_merged(const Sides& sides, const std::string& work, std::vector<SilentMerge>& found) {
        add_references(sides);
        ComparedMerge compared = merger_.compare(sides);
        for (SameEdit& edit : compared.same_edits) {
            const std::string reason =
                fmt::format("got the same edit on trunk as in {}, and git folded the two into one", work);
            found.push_back({{Code::same_edit, edit.path, reason}, edit.own, std::move(edit.hunks)});
        }
        // Where git stopped, the user has decided. Where it followed a move that the server cannot, it has lost
        // nothing.
        for (PathProblem& problem : compared.problems) {
            const auto is_file = [&](const Oid& tree) { return trees_.find(tree, problem.path).is_file(); };
            if (problem.code == Code::conflict && !compared.merged.conflicts.contains(problem.path) &&
                (compared.merged.conflicts.empty()
                     ? is_file(compared.merged.tree)
                     : is_file(sides.base) && is_file(sides.trunk) && is_file(sides.own))) {
                problem.reason += fmt::format("; git merged {} there without asking", work);
                found.push_back({std::move(problem), {}, {}});
            }
        }
        return compared.merged.tree;
    }

    /// `tree` is what git made on top of `onto`. What trunk has changed since then is not the user's doing.
    void keep_unless_redone(const std::vector<SilentMerge>& found, const Oid& tree, const Oid& onto) {
        if (found.empty()) {
            return;
        }
        const Oid by_git = merger_.as_git({trunk_tree_in(onto), trunk_tree_in(head_), tree}).tree;
        for (const SilentMerge& merge : found) {
            const Path& path = merge.problem.path;
            if (!is_redone(*objects_, merge, trees_.find(by_git, path), trees_.find(tree_of(head_), path))) {
                problems_.push_back(merge.problem);
            }
        }
    }

    /// Whether the proposal still declares reads in its messages.
    bool has_trailers() {
        if (!has_trailers_) {
            const auto declares = [&](const Oid& id) {
                return !parse_read_trailers(read_commit(*objects_, id).message).value_or(std::vector<Read>{}).empty();
            };
            has_trailers_ =
                std::ranges::any_of(clone_->ids({"rev-list", head_.hex(), '^' + trunk_.hex(), "--"}), declares);
        }
        return *has_trailers_;
    }

    void add_trailers(const SyncPlan& plan, const Oid& from, const Oid& onto) {
        for (const Unlanded& own : has_trailers() ? std::span(plan.unlanded) : std::span<const Unlanded>{}) {
            const Sides sides{tree_of(plan.base), tree_of(onto), tree_of(from)};
            for (PathProblem& read : is_left_behind(own.commit) ? std::vector<PathProblem>{}
                                                                : outdated_reads(*objects_, own.commit, sides)) {
                read.reason +=
                    fmt::format(" for {}, and your branch has moved past that", describe(own.id, own.commit));
                problems_.push_back(std::move(read));
            }
        }
    }

    const Clone* clone_;
    const CloneObjects* objects_;
    Trees trees_;
    Oid head_;
    Oid trunk_;
    std::set<std::string> left_behind_;
    Merger merger_;
    std::optional<bool> has_trailers_;
    std::vector<PathProblem> problems_;
};

std::string hint_for(const PathProblem& problem, bool is_from_stash) {
    const std::string_view remedy =
        problem.code == Code::same_edit
            ? "an update may be lost. Make the edit again from what is there now, commit, and push again"
        : problem.code == Code::conflict ? "correct the file or generate it again, commit, and push again"
                                         : "check your change against what is there now, and correct it";
    return is_from_stash
               ? fmt::format(
                     "git does not record whether a stash was applied. If you gave that stash up, nothing is lost: git "
                     "ft propose --checked {}. If you applied it, {}",
                     problem.path.str(), remedy)
               : fmt::format("{}. For each path that is right as it stands: git ft propose --checked PATH", remedy);
}

}  // namespace

std::optional<Refusal> find_silent_merges(const Clone& clone, const Remote& remote, const Oid& head, const Oid& trunk,
                                          const std::set<Oid>& known_stale, const std::vector<Path>& checked) {
    if (!trunk || !fork_point(clone, head, trunk)) {
        return std::nullopt;
    }
    const CloneObjects objects(clone);
    WorkHistory history = trace_work(clone, objects, head, trunk);
    const std::vector<BaseChange> by_jujutsu = find_jujutsu_rebases(clone, objects, head, trunk);
    history.changes.insert(history.changes.begin(), by_jujutsu.begin(), by_jujutsu.end());
    SilentMergeFinder finder(clone, objects, remote, head, trunk, std::move(history.left_behind));
    std::vector<PathProblem> problems;
    const auto take_unchecked = [&] {
        std::ranges::copy_if(finder.take(), std::back_inserter(problems), [&](const PathProblem& problem) {
            return std::ranges::none_of(
                checked, [&](const Path& path) { return below(path.str(), problem.path.str()).has_value(); });
        });
    };
    finder.add_merges();
    take_unchecked();
    bool is_from_stash = problems.empty();
    for (const auto& [kind, from, onto, tree] : history.changes) {
        if (kind == BaseChange::Kind::rebase) {
            finder.add_rebase(from, onto);
        } else if (kind == BaseChange::Kind::cherry_pick) {
            finder.add_cherry_pick(from, onto);
        } else if (kind == BaseChange::Kind::checkout) {
            finder.add_checkout(from, tree, onto);
        } else if (kind != BaseChange::Kind::sync) {
            finder.add_stash(from, onto);
        } else {
            finder.add_sync(from, onto, known_stale.contains(from));
        }
        take_unchecked();
        is_from_stash = is_from_stash && (problems.empty() || kind == BaseChange::Kind::stash);
    }
    if (problems.empty()) {
        return std::nullopt;
    }
    std::ranges::stable_sort(problems, {}, &PathProblem::code);
    std::set<Path> named;
    std::erase_if(problems, [&](const PathProblem& problem) { return !named.insert(problem.path).second; });
    const PathProblem& first = problems.front();
    Refusal refusal = Refusal::of(first.code, first.path.str() + ' ' + first.reason, hint_for(first, is_from_stash));
    refusal.paths = std::move(problems);
    return refusal;
}

}  // namespace ft::client
