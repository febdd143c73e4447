#pragma once

#include <unordered_set>

#include "gitd/host/catalog.hpp"

namespace ft {

/// Finds the tags of a push that were meant for trunk and would stay off it, since trunk gets copies of what is
/// proposed. The server cannot move such a tag: its owner's clone would still have the old one, and may have signed it.
class TagCheck {
public:
    /// `pushed` must outlive this. `proposed` is the head of the push's proposal, or none.
    TagCheck(Repository& repository, const Objects& pushed, const Oid& proposed, std::span<const RefUpdate> updates);

    [[nodiscard]] Refusable<void> check(const RefUpdate& tag) const;

private:
    /// Whether trunk or a protected branch has `commit`.
    [[nodiscard]] bool is_on_a_branch(const Oid& commit) const;

    std::vector<Ledger> ledgers_;  ///< Of trunk, and then of each protected branch.
    LayeredObjects objects_;
    std::unordered_set<Oid> proposed_commits_;
    std::unordered_set<Oid> branch_tips_;
};

/// A remark for each tag that was pushed earlier, and names the original of one of `landed`.
[[nodiscard]] std::vector<std::string> remarks_on_stranded_tags(Repository& repository,
                                                                std::span<const LandedCommit> landed);

}  // namespace ft
