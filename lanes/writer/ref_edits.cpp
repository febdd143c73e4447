// The records that move refs other than by a landing. Each is committed at once, while no cycle is in flight.

#include <fmt/format.h>

#include "lanes/land/protected_branches.hpp"
#include "lanes/ledger/trunk_index.hpp"
#include "lanes/writer/writer.hpp"

namespace ft {

Result<void> Writer::set_trunk(TrunkReset reset, const Objects& objects) {
    ensure(unsynced_.empty(), "trunk is set only while no cycle is in flight");
    LoadedBranch* loaded = branches_.find(reset.branch);
    if (loaded == nullptr) {
        return no_such_branch(reset.branch);
    }
    if (repository_.upstream_operation.sealed_by != nullptr) {
        return fail(ErrorKind::busy, "a cycle is on its way to the upstream", "try again in a moment");
    }
    Context with_objects = loaded->context;
    with_objects.objects = &objects;
    Cycle cycle(with_objects, head_.on(loaded->head));
    Ledger& ledger = cycle.ledger();
    // An attempt that failed may have left rows behind, so the epoch comes from the clock and is not used twice.
    ledger.head.epoch =
        std::max(loaded->head.epoch + 1, static_cast<std::uint64_t>(cycle.time().time_since_epoch().count()));
    auto drafted = index_trunk(ledger, objects, reset.tip, context_.journal);
    if (drafted = drafted && reset.also ? reset.also(cycle, loaded->branch) : drafted; !drafted) {
        return drafted;
    }
    record_reset(reset, cycle);
    Record record = cycle.finish();
    std::ranges::move(reset.moves, std::back_inserter(record.moves));
    if (auto committed = context_.journal->commit(record); !committed) {
        return committed;
    }
    take_head(*loaded, ledger.head);
    stalled_ = false;
    for (auto& [name, other] : branches_.all()) {
        if (reset.branch.empty() || &other == loaded) {
            other.head = name.empty() ? other.head : ledger.branch_head(name).value();
            std::ranges::for_each(other.branch.stages, &Stage::on_trunk_set);
            other.branch.publisher().on_trunk_set(Ledger(*context_.state, head_.on(other.head)));
        }
    }
    // Rows that stay behind cost only space, and the next call clears them.
    std::ignore = erase_old_indexes(ledger, *context_.journal);
    return {};
}

void Writer::record_reset(const TrunkReset& reset, Cycle& cycle) const {
    const std::string ref = context_.ref_of(reset.branch);
    cycle.announce({.kind = Event::Kind::trunk_set,
                    .user = reset.by,
                    .text = fmt::format("{} was set to {}", reset.branch.empty() ? "trunk" : reset.branch,
                                        reset.tip.abbreviated()),
                    .commit = reset.tip,
                    .ref = ref,
                    .old = cycle.start().tip});
    if (!reset.branch.empty()) {
        cycle.ledger().head.protected_at = std::min(cycle.start().protected_at, cycle.ledger().head.height);
        return;
    }
    index_branches_again(cycle, cycle.objects());
    open_protected_branches(cycle);
    RefEdit others{.by = reset.by};
    for (const RefMove& move : reset.moves) {
        if (move.update.name != ref) {
            others.moves.push_back({move.update});
        }
    }
    record_ref_edit(cycle, others, false);
}

Result<void> Writer::edit_refs(std::vector<RefEdit> edits) {
    ensure(unsynced_.empty(), "refs are edited only while no cycle is in flight");
    Cycle cycle(context_, head_);
    for (const RefEdit& edit : edits) {
        record_ref_edit(cycle, edit, trunk().upstream.outbox().state().has_value());
    }
    Record record = cycle.finish();
    for (RefEdit& edit : edits) {
        std::ranges::move(edit.moves, std::back_inserter(record.moves));
    }
    auto committed = context_.journal->commit(record);
    if (committed) {
        take_head(branches_.trunk(), cycle.ledger().head);
    }
    return committed;
}

}  // namespace ft
