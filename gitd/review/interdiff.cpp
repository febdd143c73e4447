#include "gitd/review/interdiff.hpp"

#include "hooks/screen/trunk_policy.hpp"
#include "lanes/validate/patched_tree.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft {

Brief changes_since(const StoredProposal& earlier, const StoredProposal& later, Repository& repository,
                    std::size_t bytes_max) {
    const LayeredObjects both(earlier.objects(), later.objects());
    const Proposal& before = earlier.proposal();
    const auto policy = repository.policy_at(repository.head().tree);
    Trees own(both);
    // A file that had a conflict is compared with trunk's, so that it shows what became of trunk's lines.
    PatchedTree moved{later.proposal().base_tree};
    moved.apply(before.base_tree, diff_trees(own, before.base_tree, before.steps.back().tree_after), both,
                {.policy = policy.get(), .syntax = repository.context().syntax}, PatchedTree::Fallback::keep);

    const LayeredObjects objects(moved.made, both);
    Trees trees(objects);
    Step step{later.submission().head, moved.tree, later.proposal().steps.back().tree_after};
    step.changes = diff_trees(trees, step.tree_before, step.tree_after);
    return write_brief({&step, 1}, objects, bytes_max);
}

}  // namespace ft
