#pragma once

#include "lanes/checks/test_records.hpp"
#include "lanes/proposals/stage.hpp"
#include "lanes/work/intent_service.hpp"

namespace ft {

/// Finds the flaky tests, and opens an intent for each. Only changes that are on trunk count, so that a change which
/// makes a test flaky cannot get itself excused. This stage stops no proposal.
class FlakeStage final : public Stage {
public:
    explicit FlakeStage(IntentService& intents) : intents_(&intents) {}

    /// An `until` that has passed ends the quarantine.
    [[nodiscard]] static Result<void> quarantine(Cycle& cycle, std::string_view key, TestRecord::Quarantine order);

    /// `failure` was chance, on a tree that trunk may never have. It counts when its own proposals and `proposals` are
    /// all on trunk.
    void count_once_landed(Run failure, std::vector<ProposalId> proposals, const Ledger& ledger);

    void on_run_finished(Cycle& cycle, const Run& run) override;
    void on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) override;
    void on_returned(Cycle& cycle, const LiveProposal& live, const Refusal& refusal) override;
    void after_landings(Cycle& cycle) override;

private:
    struct Pending {
        Run failure;
        std::vector<ProposalId> proposals;
    };

    void look_for_flakes(Cycle& cycle, const Check& check, const Oid& tree);
    void count_flakes(Cycle& cycle, const Run& failure);

    IntentService* intents_;
    Oid examined_tree_;
    std::vector<Pending> pending_;
};

}  // namespace ft
