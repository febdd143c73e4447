// How trunk is set, rather than landed on: by an import, or by an admin who accepts what happened elsewhere.

#include "lanes/history.hpp"
#include "lanes/ledger/trunk_index.hpp"
#include "lanes/upstream/foreign.hpp"
#include "lanes/writer.hpp"
#include "notes/adoption_note.hpp"
#include "notes/check_note.hpp"

namespace ft {
namespace {

/// Keeps what the rewrite has taken off trunk from coming back, and signs for what is there now.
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

}  // namespace

Result<void> Writer::set_trunk(const Oid& tip, std::vector<RefMove> moves, const Objects& objects,
                               const std::string& rewrite_accepted_by) {
    Cycle cycle(context_, head_);
    Ledger& ledger = cycle.ledger();
    // An attempt that failed may have left rows behind, so the epoch comes from the clock and is not used twice.
    ledger.head.epoch = std::max(head_.epoch + 1, static_cast<std::uint64_t>(cycle.time().time_since_epoch().count()));
    if (auto indexed = index_trunk(ledger, objects, tip, *context_.journal); !indexed) {
        return indexed;
    }
    Outbox outbox = outbox_;
    if (!rewrite_accepted_by.empty()) {
        record_rewrite(cycle, Ledger(*context_.state, head_), rewrite_accepted_by);
        outbox.end_sighting(std::nullopt, ledger);
    }
    cycle.announce({.kind = Event::Kind::trunk_set,
                    .user = rewrite_accepted_by,
                    .text = "trunk was set to " + tip.abbreviated(),
                    .commit = tip});
    Record record = cycle.finish();
    std::ranges::move(moves, std::back_inserter(record.moves));
    if (auto committed = context_.journal->commit(std::move(record)); !committed) {
        return committed;
    }
    head_ = ledger.head;
    outbox_ = std::move(outbox);
    stalled_ = false;
    certifier_.wake();
    validate_outbox_again();
    // The new trunk may have other rules for leases.
    sweep_ = sweep_ || !desk_.board().leases().empty();
    // Rows that stay behind cost only space, and the next call clears them.
    std::ignore = erase_old_indexes(ledger, *context_.journal);
    return {};
}

}  // namespace ft
