#pragma once

#include <span>

#include "lanes/checks/runs.hpp"

namespace ft {

/// A proposal is *in doubt* from when it is suspected of failing a steady test until that is explained. Its search
/// sees to the doubt. These marks are for when the search is lost, as in a pause, or to a follower in a restart.
void mark_in_doubt(Cycle& cycle, std::span<const ProposalId> ids);
void lift_doubt(Ledger& ledger, std::span<const ProposalId> ids);
[[nodiscard]] bool is_any_in_doubt(const Ledger& ledger, std::span<const ProposalId> ids);

}  // namespace ft
