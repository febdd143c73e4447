#include "lanes/checks/gate/doubts.hpp"

namespace ft {
namespace {

constexpr std::chrono::days gate_doubt_lifetime{14};

}  // namespace

void mark_in_doubt(Cycle& cycle, std::span<const ProposalId> ids) {
    for (const ProposalId id : ids) {
        cycle.ledger().put(Table::gate_doubts, key_of(id), true, cycle.time() + gate_doubt_lifetime);
    }
}

void lift_doubt(Ledger& ledger, std::span<const ProposalId> ids) {
    std::ranges::for_each(ids, [&](ProposalId id) { ledger.erase(Table::gate_doubts, key_of(id)); });
}

bool is_any_in_doubt(const Ledger& ledger, std::span<const ProposalId> ids) {
    return std::ranges::any_of(
        ids, [&](ProposalId id) { return ledger.get<bool>(Table::gate_doubts, key_of(id)).has_value(); });
}

}  // namespace ft
