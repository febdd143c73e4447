#pragma once

#include "lanes/proposals/lifecycle.hpp"
#include "lanes/requests/contests.hpp"
#include "lanes/work/intent_service.hpp"

namespace ft {

/// Parks a proposal for an intent that has rivals, as a candidate, until one candidate is chosen. The others are
/// returned in the record that lands the winner.
class ContestStage final : public Stage {
public:
    ContestStage(const Ledger& ledger, Lifecycle& lifecycle, IntentService& intents, Runs& runs);

    [[nodiscard]] const Contests& contests() const { return contests_; }
    /// Whether the proposal names an intent that has rivals, and has not been chosen.
    [[nodiscard]] bool is_candidate(const LiveProposal& live) const;
    /// As `Contests::start`.
    [[nodiscard]] Result<void> start(Cycle& cycle, IntentId id, std::uint64_t attempts);
    void choose(Cycle& cycle, const LiveProposal& live, Decision choice);

    [[nodiscard]] Conclusion judge_validated(Evaluation& evaluation) override;
    void on_parked(Evaluation& evaluation) override;
    [[nodiscard]] Refusable<void> check_follower(const LiveProposal& live, const LiveProposal& leader) const override;
    void on_run_finished(Cycle& cycle, const Run& run) override;

    /// The next three methods are in contest_results.cpp.
    void on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) override;
    void on_returned(Cycle& cycle, const LiveProposal& live, const Refusal& refusal) override;
    void after_landings(Cycle& cycle) override;

    [[nodiscard]] std::optional<Time> next_due() const override {
        return judges_again_ ? std::optional(Time{}) : std::nullopt;
    }

private:
    [[nodiscard]] CycleServices services_for(Cycle& cycle) { return {intents_->editor(cycle), *runs_}; }
    [[nodiscard]] ProposalId earlier_candidate(const LiveProposal& live) const;
    void end_entrant(CycleServices& services, const Entrant& entrant, ProposalId winner, const Intent& won);
    [[nodiscard]] bool drop_unwanted(Cycle& cycle, const Contest& contest);
    [[nodiscard]] bool test_doubtful_again(Cycle& cycle, const Contest& contest);
    void carry_out(Cycle& cycle, const Judgement& judgement);

    Lifecycle* lifecycle_;
    IntentService* intents_;
    Runs* runs_;
    Contests contests_;
    bool judges_again_;
};

}  // namespace ft
