#include "lanes/upstream/rewrite.hpp"

#include <fmt/core.h>

#include "lanes/ledger/history.hpp"
#include "lanes/upstream/foreign_commits.hpp"
#include "lanes/validate/removed_commits.hpp"

namespace ft {

Error describe_rewrite(const Oid& tip) {
    if (!tip) {
        return {ErrorKind::conflict, "landings have stopped: trunk has been deleted on the upstream",
                "put it back there, and landings go on"};
    }
    return {
        ErrorKind::conflict,
        fmt::format("landings have stopped: the upstream's trunk has been rewritten, and is now {}", tip.abbreviated()),
        fmt::format("an admin moves it back there, or accepts it: gitd repo accept-trunk NAME {}", tip.hex())};
}

void record_rewrite(Cycle& cycle, const Ledger& before, const std::string& by) {
    Ledger& ledger = cycle.ledger();
    Trees trees(cycle.objects());
    const auto is_landing = [&](const Oid& commit) { return lineage_of(commit, before.head, trees).has_value(); };
    const auto adoption_of = [&](const Oid& commit) {
        return read_adoption(cycle.objects(), before.head.adoption_notes, commit, {}).value_or(AdoptionNote{});
    };
    // The same tip may have been accepted before.
    std::vector<Oid> drops = adoption_of(ledger.head.tip).drops;
    for (const Oid& commit : commits_lost(before, ledger, cycle.objects())) {
        remember_removal(ledger, commit, cycle.objects());
        if (is_landing(commit)) {
            drops.push_back(commit);
        }
    }
    // Until the first landing nothing needs lineage.
    for (std::uint64_t height = ledger.head.height - 1; height > 0 && before.head.landings > 0; --height) {
        const Oid commit = ledger.commit_at(height);
        if (height <= ledger.head.fork_height) {
            break;
        }
        if (before.height_of(commit) && (is_landing(commit) || adoption_of(commit).commit)) {
            break;
        }
        cycle.note_adoption({.commit = commit, .drops = adoption_of(commit).drops});
    }
    cycle.note_adoption({.commit = ledger.head.tip,
                         .follows = adoption_of(ledger.head.tip).follows,
                         .accepted_by = by,
                         .drops = std::move(drops)});
    ledger.head.certified = ledger.height_of(ledger.head.certified) ? ledger.head.certified : Oid{};
}

}  // namespace ft
