#include "lanes/checks/probes.hpp"

#include <set>

#include "lanes/ledger/history.hpp"
#include "lanes/validate/patched_tree.hpp"
#include "lanes/validate/rebase.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/git/tree_edit.hpp"

namespace ft {
namespace {

Oid trunk_tree_at(std::uint64_t height, const Ledger& ledger, const Objects& objects) {
    return read_commit(objects, ledger.commit_at(height)).tree;
}

}  // namespace

HeightRange heights_of_landing(std::uint64_t height, const Ledger& ledger, const Objects& objects) {
    Trees trees(objects);
    const auto proposal_at = [&](std::uint64_t at) {
        const auto noted = lineage_of(ledger.commit_at(at), ledger.head, trees);
        return noted ? noted->id : "";
    };
    const std::string proposal = proposal_at(height);
    HeightRange range{height, height};
    while (!proposal.empty() && range.first > 1 && proposal_at(range.first - 1) == proposal) {
        --range.first;
    }
    while (!proposal.empty() && range.last < ledger.head.height && proposal_at(range.last + 1) == proposal) {
        ++range.last;
    }
    return range;
}

std::optional<std::uint64_t> next_probe(const Breakage& breakage, const Ledger& ledger, const Objects& objects) {
    if (breakage.bad - breakage.good <= 1) {
        return std::nullopt;
    }
    const std::uint64_t middle = (breakage.good + breakage.bad) / 2;
    const HeightRange around = heights_of_landing(middle, ledger, objects);
    return around.last < breakage.bad ? around.last : around.first - 1 > breakage.good ? around.first - 1 : middle;
}

Patch patch_of_landing(std::uint64_t height, const Ledger& ledger, const Objects& objects) {
    const HeightRange landing = heights_of_landing(height, ledger, objects);
    return {landing.first - 1, landing.last};
}

std::vector<Change> changes_of(const Patch& patch, const Ledger& ledger, const Objects& objects) {
    Trees trees(objects);
    std::vector<Change> changes =
        diff_trees(trees, trunk_tree_at(patch.from, ledger, objects), trunk_tree_at(patch.to, ledger, objects));
    const std::set paths(patch.paths.begin(), patch.paths.end());
    std::erase_if(changes, [&](const Change& change) { return !paths.empty() && !paths.contains(change.path); });
    return changes;
}

ProbeTree tree_to_probe(std::uint64_t height, std::span<const Patch> patches, Cycle& cycle) {
    const Ledger& ledger = cycle.ledger();
    const Objects& objects = cycle.objects();
    PatchedTree probe{trunk_tree_at(height, ledger, objects)};
    for (const Patch& patch : patches) {
        if (height < patch.to) {
            probe.apply(trunk_tree_at(patch.from, ledger, objects), changes_of(patch, ledger, objects), objects,
                        {.policy = &cycle.policy(), .syntax = &cycle.syntax()}, PatchedTree::Fallback::take_as_changed);
        }
    }
    return {probe.tree, std::move(probe.made), !probe.unmerged.empty()};
}

}  // namespace ft
