#pragma once

#include "lanes/checks/test_records.hpp"
#include "lanes/proposals/stage.hpp"
#include "lanes/work/intent_service.hpp"

namespace ft {

/// Finds the flaky tests, and opens an intent for each. Only trees that are on trunk count, so that a change which
/// makes a test flaky cannot get itself excused. This stage stops no proposal.
class FlakeStage final : public Stage {
public:
    explicit FlakeStage(IntentService& intents) : intents_(&intents) {}

    /// An `until` that has passed ends the quarantine.
    [[nodiscard]] static Result<void> quarantine(Cycle& cycle, std::string_view key, TestRecord::Quarantine order);

    void on_run_finished(Cycle& cycle, const Run& run) override;
    void on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) override;
    void after_landings(Cycle& cycle) override;

private:
    void look_for_flakes(Cycle& cycle, const Check& check, const Oid& tree);

    IntentService* intents_;
    Oid examined_tree_;
};

}  // namespace ft
