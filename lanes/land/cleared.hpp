#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ft/intent.hpp"
#include "lanes/validate/rebase.hpp"

namespace ft {

/// A proposal replayed on trunk, with what the stages have added for its note and its answer.
struct Accepted {
    Rebased rebased;
    std::vector<std::string> remarks;  ///< For the pusher.
    std::vector<std::string> noted_remarks;
    std::optional<Intent> intent;     ///< The live intent that the push names.
    std::vector<Decision> decisions;  ///< The decisions that came before the one to land.
    std::vector<Evidence> evidence;   ///< The runs of checks on it.
    std::vector<NotedRival> rivals;
    std::vector<Oid> backports;  ///< For each step, the commit of another branch that it repeats. May be empty.
    bool watch_for_undoing = false;
    bool agrees_to_lose_tests = false;
};

/// Proof that a proposal has passed every stage on one trunk tree, and so under the policy in that tree. Only the
/// pipeline can make one, and `Cycle::seal` takes nothing else, so no path reaches trunk around a stage.
class Cleared {
public:
    [[nodiscard]] ProposalId id() const { return id_; }
    [[nodiscard]] const Oid& trunk_tree() const { return trunk_tree_; }
    [[nodiscard]] const Accepted& accepted() const { return accepted_; }

private:
    friend class Pipeline;

    Cleared(ProposalId id, const Oid& trunk_tree, Accepted accepted)
        : id_(id), trunk_tree_(trunk_tree), accepted_(std::move(accepted)) {}

    ProposalId id_;
    Oid trunk_tree_;
    Accepted accepted_;
};

}  // namespace ft
