#pragma once

#include <optional>

#include "lanes/land/cycle.hpp"
#include "lanes/proposals/proposal_table.hpp"

namespace ft {

/// A push that amends a held proposal, or answers a request for changes, is its next *revision*: it replaces that one,
/// and keeps its conversation. That also holds once the earlier one has been returned.

/// Notes what the next revision of `held` will have in common with it. Its push is loaded.
void remember_revision(Cycle& cycle, const LiveProposal& held, ProposalTable& table);

/// The outcome of the proposal that `push` revises, if any. The caller has looked for a live one on the same topic.
[[nodiscard]] std::optional<Outcome> find_revised(Cycle& cycle, const PreparedPush& push, ProposalTable& table);

/// The review with which the revision after `earlier` starts.
[[nodiscard]] Review inherited_review(const Outcome& earlier);

/// For a proposal that would land some of another's commits without it: whoever waits to see those must see it too.
void share_requests_for_review(const Review& from, Review& to);

/// As above, from each proposal of the same author that writes a path that `push` does, and is held or was returned
/// from a hold. Work that was split, squashed or redone has nothing else in common with it.
void share_requests_on_paths(const Ledger& ledger, const PreparedPush& push, ProposalTable& table, Review& to);

}  // namespace ft
