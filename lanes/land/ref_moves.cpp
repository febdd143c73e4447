#include "lanes/land/ref_moves.hpp"

#include <deque>
#include <unordered_set>

#include <fmt/format.h>

#include "lanes/land/protected_branches.hpp"
#include "notes/git/commit.hpp"

namespace ft {
namespace {

// Landings wait meanwhile. A longer way counts as forced, which only keeps a record that nobody needs.
constexpr std::size_t walked_commits_max = 1'000;

/// Whether the update is known to keep all that the ref had.
bool only_adds(const RefUpdate& update, const Objects& objects) {
    if (!update.to || update.name.starts_with(tag_refs_prefix) || objects.type_of(update.to) != ObjectType::commit) {
        return false;
    }
    std::unordered_set<Oid> seen;
    std::optional<std::int64_t> since;
    for (std::deque<Oid> waiting{update.to}; !waiting.empty() && seen.size() < walked_commits_max;
         waiting.pop_front()) {
        const Commit commit = read_commit(objects, waiting.front());
        if (std::ranges::count(commit.parents, update.from) > 0) {
            return true;
        }
        if (!since && objects.type_of(update.from) != ObjectType::commit) {
            return false;
        }
        since = since ? since : read_commit(objects, update.from).committer.seconds();
        std::ranges::copy_if(commit.parents, std::back_inserter(waiting), [&](const Oid& parent) {
            return commit.committer.seconds() >= *since && seen.insert(parent).second;
        });
    }
    return false;
}

}  // namespace

void record_ref_move(Cycle& cycle, const RefUpdate& update, const std::string& by, const Objects& objects) {
    if (update.from == update.to) {
        return;
    }
    const bool removes = update.from && !only_adds(update, objects);
    const std::string_view how = !update.to ? "deleted" : !update.from ? "made" : removes ? "forced" : "moved";
    const Event& event = cycle.announce({.kind = Event::Kind::ref_moved,
                                         .user = by,
                                         .text = fmt::format("{} was {}", update.name, how),
                                         .commit = update.to,
                                         .ref = update.name,
                                         .old = update.from});
    if (removes) {
        cycle.ledger().put(Table::removed_refs, removal_key(event.id), RemovedRef{event.id, update, by, cycle.time()},
                           cycle.time() + RemovedRef::kept_for);
    }
}

void record_ref_edit(Cycle& cycle, const RefEdit& edit, bool has_upstream) {
    Ledger& ledger = cycle.ledger();
    ObjectSet brought;
    std::ranges::for_each(edit.moves, [&](const RefMove& move) { brought.add_all(move.objects); });
    const LayeredObjects objects(brought, cycle.objects());
    for (const RefMove& move : edit.moves) {
        const std::string& name = move.update.name;
        record_ref_move(cycle, move.update, edit.by, objects);
        if (!move.update.from) {
            open_if_protected(cycle, name_below(branch_refs_prefix, name), move.update.to, objects);
        }
        if (has_upstream && !edit.is_from_upstream && !ledger.get<MirroredRef>(Table::mirrored_refs, name)) {
            ledger.put(Table::mirrored_refs, name, MirroredRef{});
        }
    }
    std::ranges::for_each(edit.rows, [&](const Row& row) { ledger.draft(row); });
}

}  // namespace ft
