#include "lanes/checks/probes.hpp"

#include "lanes/history.hpp"
#include "lanes/rebase.hpp"
#include "lanes/review/records.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft {

Stretch stretch_around(std::uint64_t height, const Ledger& ledger, const Objects& objects) {
    Trees trees(objects);
    const auto proposal_at = [&](std::uint64_t at) {
        const auto noted = lineage_of(ledger.commit_at(at), ledger.head, trees);
        return noted ? noted->id : "";
    };
    const std::string proposal = proposal_at(height);
    Stretch stretch{height, height};
    while (!proposal.empty() && stretch.first > 1 && proposal_at(stretch.first - 1) == proposal) {
        --stretch.first;
    }
    while (!proposal.empty() && stretch.last < ledger.head.height && proposal_at(stretch.last + 1) == proposal) {
        ++stretch.last;
    }
    return stretch;
}

std::optional<std::uint64_t> next_probe(const Breakage& breakage, const Ledger& ledger, const Objects& objects) {
    if (breakage.bad - breakage.good <= 1) {
        return std::nullopt;
    }
    const std::uint64_t middle = (breakage.good + breakage.bad) / 2;
    const Stretch around = stretch_around(middle, ledger, objects);
    return around.last < breakage.bad ? around.last : around.first - 1 > breakage.good ? around.first - 1 : middle;
}

ProbeTree tree_to_probe(std::uint64_t height, std::span<const Stretch> undone, const Ledger& ledger,
                        const Objects& objects) {
    const auto tree_at = [&](std::uint64_t at) { return read_commit(objects, ledger.commit_at(at)).tree; };
    ProbeTree probe{tree_at(height)};
    const LayeredObjects all(probe.made, objects);
    for (const Stretch& stretch : undone) {
        const Oid commit = ledger.commit_at(stretch.last);
        if (ledger.height_of(reverter_of(ledger, commit)).value_or(0) <= height) {
            continue;
        }
        Trees trees(objects);
        Step step{commit, tree_at(stretch.last), tree_at(stretch.first - 1)};
        step.changes = diff_trees(trees, step.tree_before, step.tree_after);
        Memo memo;
        if (const auto undoing = rebase({commit, step.tree_before, {}, {step}}, probe.tree, all, {}, memo)) {
            probe.tree = undoing->steps.back().tree_after;
            probe.made.add_all(undoing->made.all());
        } else {
            probe.is_doubtful = true;
        }
    }
    return probe;
}

}  // namespace ft
