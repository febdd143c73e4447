#pragma once

#include <fmt/core.h>

#include "lanes/checks/certifier_stage.hpp"

namespace ft {

/// While trunk is red, parks the proposals of the lanes that the certifier has braked, except those that may mend it.
class BrakeStage final : public Stage {
public:
    BrakeStage(const CertifierStage& certifier, const IntentService& intents, Lifecycle& lifecycle)
        : certifier_(&certifier), intents_(&intents), lifecycle_(&lifecycle) {}

    [[nodiscard]] Conclusion judge_arrived(Evaluation& evaluation) override {
        const PreparedPush& push = evaluation.push;
        const auto& breakage = certifier_->state().breakage;
        if (!breakage || std::ranges::count(evaluation.cycle.ledger().head.braked, push.lane) == 0 ||
            may_mend(push.submission, breakage->repair)) {
            return Proceed{};
        }
        const std::string repair =
            breakage->repair == IntentId::none ? "" : ", which is intent " + to_string(breakage->repair);
        return Park{
            fmt::format("waiting: trunk is red, so the lane {} is braked for all but its repair{}", push.lane, repair)};
    }

    void end_cycle(Cycle& cycle) override {
        if (cycle.ledger().head.braked != cycle.start().braked) {
            lifecycle_->release_all(cycle, *this);
        }
    }

private:
    [[nodiscard]] bool may_mend(const Submission& submission, IntentId repair) const {
        const Intent* named = intents_->table().find(parse_intent_id(submission.options.intent));
        return submission.order || submission.pusher.role >= Role::admin ||
               (repair != IntentId::none && named != nullptr && (named->id == repair || named->attempt_at == repair));
    }

    const CertifierStage* certifier_;
    const IntentService* intents_;
    Lifecycle* lifecycle_;
};

}  // namespace ft
