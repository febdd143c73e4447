#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lanes/ledger/ledger.hpp"
#include "notes/git/commit.hpp"

/// How a tip that was found on the upstream stands to trunk.
namespace ft {

/// The commits that lead from `from` up to `tip`, oldest first, each a parent of the next and by first parents where
/// that is possible. None if `tip` does not reach `from`, which is trunk's tip or a commit that trunk does not have.
[[nodiscard]] std::optional<std::vector<Oid>> line_between(const Oid& from, const Oid& tip, const Ledger& ledger,
                                                           const Objects& objects);

/// Makes `commit`, a child of the tip, the tip, and indexes all that it brings.
void extend_trunk(Ledger& ledger, const Oid& commit, const Objects& objects);

/// The commits of trunk as `before` has it that `after` lacks.
[[nodiscard]] std::vector<Oid> commits_lost(const Ledger& before, const Ledger& after, const Objects& objects);

/// Refuses `commits` if one was taken off trunk by a rewrite of the upstream, or is the original or a copy of such.
[[nodiscard]] Refusable<void> check_not_removed(std::span<const Oid> commits, const Ledger& ledger,
                                                const Objects& objects);

/// So that `check_not_removed` knows `commit` and its copies.
void remember_removal(Ledger& ledger, const Oid& commit, const Objects& objects);

/// For the commit that has just been adopted. If it is this repository's next landing, the server has been restored
/// from a backup that is older than it, and must not land the same work again.
void recall_landing(Ledger& ledger, const Commit& adopted);

}  // namespace ft
