#pragma once

#include <expected>
#include <set>

#include "gitd/client/clone_objects.hpp"
#include "gitd/client/sync/same_edit.hpp"
#include "hooks/screen/trunk_policy.hpp"

namespace ft::client {

/// What git makes of a merge.
struct GitMerge {
    Oid tree;  ///< With conflict markers where there are conflicts.
    std::set<Path> conflicts;
};

/// What the server would say of a merge, beside what git does.
struct ComparedMerge {
    GitMerge merged;  ///< The server's result if it has no objection, and else git's.
    std::vector<SameEdit> same_edits;
    std::vector<PathProblem> problems;  ///< All of the server's objections.
};

/// Merges in a clone with the server's own code, by the policy of one version of trunk. It only adds objects.
class Merger {
public:
    /// `clone` and `objects` must outlive it.
    Merger(const Clone& clone, const CloneObjects& objects, const Oid& policy_commit);

    /// The tree after each of `steps`, replayed on the tree `onto`.
    [[nodiscard]] std::expected<std::vector<Oid>, std::vector<PathProblem>> as_server(std::vector<Step> steps,
                                                                                      const Oid& onto) const;
    /// The uses that hold on one of `sides` and not in the tree `result`. They stop no replay, since they can only be
    /// mended on top of one.
    [[nodiscard]] std::vector<PathProblem> broken_references(const Sides& sides, const Oid& result) const;
    [[nodiscard]] GitMerge as_git(const Sides& sides) const;
    [[nodiscard]] ComparedMerge compare(const Sides& sides) const;

private:
    const Clone* clone_;
    const CloneObjects* objects_;
    TrunkPolicy policy_;
};

/// Whether a `Merger` has left `tree` in the clone. No commit need hold such a tree, and yet it is no user's work.
[[nodiscard]] bool is_result_of_merger(const Objects& objects, const Oid& tree);

}  // namespace ft::client
