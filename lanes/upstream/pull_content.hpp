#pragma once

#include <optional>
#include <vector>

#include "lanes/upstream/bring_back.hpp"
#include "lanes/upstream/pull_state.hpp"

namespace ft {

/// What a pull request for one commit of trunk would bring to main.
struct PullContent {
    Oid base;  ///< The commit of main that it stands on.
    Oid commit;
    std::vector<Oid> landings;  ///< Oldest first, without those that main has already.
    /// One copy of each on `base`, ending in the tree of `commit`. Once main has trunk's work by a squash or a rebase,
    /// `commit` itself would offer that work's commits again.
    MadeCommit copies;
};

/// The newest commit of trunk that a pull request may carry: the certified one, or the tip if nothing is ever
/// certified. None while there is none, or a conflict with main is open.
[[nodiscard]] Oid commit_to_carry(const PullState& state, const Ledger& ledger, const Context& context);

/// None if `commit` has nothing that main lacks.
[[nodiscard]] std::optional<PullContent> pull_content(const Oid& commit, const PullState& state, const Ledger& ledger,
                                                      const Context& context);

/// Whether `commit` has the repairs that the open pull request was waiting for.
[[nodiscard]] bool has_repairs(const Oid& commit, const PullRequest& pull, const Ledger& ledger);

}  // namespace ft
