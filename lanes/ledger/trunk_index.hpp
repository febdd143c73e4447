#pragma once

#include <vector>

#include "lanes/ledger/ledger.hpp"

namespace ft {

/// Indexes every commit that `tip` reaches under the epoch of `ledger.head`, and points that head at `tip`.
/// A protected branch indexes only what it does not share with trunk. If there is a `journal`, rows go to it as they
/// mount up; they mean nothing until the head itself is committed.
[[nodiscard]] Result<void> index_trunk(Ledger& ledger, const Objects& objects, const Oid& tip, Journal* journal);

/// Deletes the index rows of every epoch but that of `ledger.head`.
[[nodiscard]] Result<void> erase_old_indexes(Ledger& ledger, Journal& journal);

/// The heights of a few trunk commits that lie ever further behind the tip, newest first. A client that is n commits
/// behind has one that is at most 4n behind. Most stay the same from one tip to the next.
[[nodiscard]] std::vector<std::uint64_t> ladder_heights(std::uint64_t tip_height);

}  // namespace ft
