#pragma once

#include <vector>

#include "ft/check.hpp"
#include "lanes/land/cycle.hpp"
#include "notes/note.hpp"

/// Guesses which landings broke a check, from what they read and wrote and the files that its log names or
/// that those import. It runs nothing.
namespace ft {

/// Among the landings above the height `good` and up to `bad`, the likeliest first.
[[nodiscard]] std::vector<Oid> likely_culprits(const Run& failure, std::uint64_t good, std::uint64_t bad, Cycle& cycle);

/// `first_bad`, and the likeliest of the landings that its author had not seen. Two changes can each be right alone.
[[nodiscard]] std::vector<Oid> with_unseen_culprits(const Oid& first_bad, const NotedProposal& landing,
                                                    const Run& failure, const Ledger& ledger, const Objects& objects);

}  // namespace ft
