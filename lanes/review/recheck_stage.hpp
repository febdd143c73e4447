#pragma once

#include <deque>
#include <set>

#include "lanes/proposals/pipeline.hpp"

namespace ft {

/// Returns the held proposals that trunk has overtaken, so that nobody reviews what could no longer land.
class RecheckStage final : public Stage {
public:
    RecheckStage(Lifecycle& lifecycle, const Pipeline& pipeline) : lifecycle_(&lifecycle), pipeline_(&pipeline) {}

    void on_moved(Cycle& cycle, const LiveProposal& live) override;
    void sweep(Cycle& cycle) override;
    void begin_cycle(Cycle& cycle) override;
    void end_cycle(Cycle& cycle) override;
    [[nodiscard]] std::optional<Time> next_due() const override {
        return waiting_.empty() ? std::nullopt : std::optional(due_);
    }

private:
    void recheck(Cycle& cycle, LiveProposal& live);

    Lifecycle* lifecycle_;
    const Pipeline* pipeline_;
    std::set<ProposalId> held_;
    std::deque<ProposalId> waiting_;  ///< Those that the present round has yet to look at.
    Oid tip_of_round_;
    Time due_;
};

}  // namespace ft
