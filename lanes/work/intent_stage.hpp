#pragma once

#include "lanes/proposals/lifecycle.hpp"
#include "lanes/work/hot_files.hpp"
#include "lanes/work/intent_service.hpp"

namespace ft {

/// Refuses a proposal for an intent that another pusher holds or nobody wants, and closes the intent of one that lands.

class IntentStage final : public Stage {
public:
    IntentStage(IntentService& intents, Lifecycle& lifecycle);

    [[nodiscard]] Conclusion judge_arrived(Evaluation& evaluation) override;
    [[nodiscard]] std::optional<Park> on_refused(Evaluation& evaluation, Refusal& refusal) override;
    void on_moved(Cycle& cycle, const LiveProposal& live) override;
    /// Clears `landing.intent` if that has ended meanwhile, so later stages see only an intent that this one closed.
    void on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) override;
    void on_trunk_set() override { sweep_if_leased(); }

    void sweep(Cycle& cycle) override;

private:
    void sweep_if_leased();

    IntentService* intents_;
    Lifecycle* lifecycle_;
    HotFiles hot_files_;
};

}  // namespace ft
