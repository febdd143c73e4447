#include "lanes/work/intent_stage.hpp"

#include <ranges>

namespace ft {

IntentStage::IntentStage(IntentService& intents, Lifecycle& lifecycle) : intents_(&intents), lifecycle_(&lifecycle) {
    sweep_if_leased();
}

/// A sweep has the leases take up the policy's rules for them.
void IntentStage::sweep_if_leased() {
    if (!intents_->table().leases().empty()) {
        lifecycle_->request_sweep();
    }
}

Conclusion IntentStage::judge_arrived(Evaluation& evaluation) {
    auto named = intents_->editor(evaluation.cycle).named_by(evaluation.push.submission, evaluation.accepted.remarks);
    if (!named) {
        return std::move(named.error());
    }
    if (*named != nullptr) {
        evaluation.accepted.intent = **named;
    }
    return Proceed{};
}

std::optional<Park> IntentStage::on_refused(Evaluation& evaluation, Refusal& refusal) {
    // A file is split where new work goes on, and not on a branch that only takes fixes.
    if (evaluation.cycle.start().is_trunk()) {
        hot_files_.count(evaluation.proposal.outcome.head, refusal, intents_->editor(evaluation.cycle));
    }
    return std::nullopt;
}

void IntentStage::on_moved(Cycle& cycle, const LiveProposal& live) {
    if (live.is<state::Landed, state::Returned>()) {
        intents_->renew_leases(live.outcome.pusher, cycle.time());
    }
}

void IntentStage::on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) {
    IntentEditor editor = intents_->editor(cycle);
    landing.intent = editor.table().find(landing.intent) != nullptr ? landing.intent : IntentId::none;
    editor.landed(landing.intent, live.id(), live.outcome.pusher, landing.written, landing.commits.back().to);
    if (const auto& order = live.push->submission.order; order && order->reverts) {
        editor.reverted(*order);
    }
}

void IntentStage::sweep(Cycle& cycle) {
    ProposalTable& table = lifecycle_->table();
    for (const ProposalId id : table.ids_where([](const LiveProposal& live) { return !live.is<state::Sealed>(); })) {
        const LiveProposal* live = table.find(id);
        if (auto unwanted =
                live != nullptr ? intents_->editor(cycle).why_unwanted(parse_intent_id(live->intent)) : std::nullopt) {
            lifecycle_->send_back(cycle, id, std::move(*unwanted));
        }
    }
    intents_->sweep(cycle);
}

}  // namespace ft
