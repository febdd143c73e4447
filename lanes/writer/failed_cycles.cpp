// How the writer goes back to what is durable, and what it tells those who wait.

#include "lanes/writer/writer.hpp"

namespace ft {

CycleResult Writer::on_failed(std::vector<DraftedCycle> lost, const Error& error) {
    stalled_ = true;
    unsynced_.clear();
    CycleResult result;
    std::vector<Waiter> waiters;
    std::vector<PendingAnswer> others = repository_.intents.give_up_calls();
    for (auto& [name, loaded] : branches_.all()) {
        take_callers(loaded, waiters, others);
    }
    repository_.runs.abandon();
    repository_.runs.take_effects(result.effects);
    OperationSlot& slot = repository_.upstream_operation;
    slot.is_under_way &= !std::exchange(slot.has_ended, false);
    for (DraftedCycle& drafted : lost) {
        for (auto& [waiter, outcome] : drafted.verdicts) {
            waiters.push_back(std::move(waiter));
        }
        std::ranges::move(drafted.other_answers, std::back_inserter(others));
        std::ranges::copy(drafted.effects.runs_to_cancel, std::back_inserter(result.effects.runs_to_cancel));
        // An operation that was never started will never be reported.
        slot.is_under_way &= !drafted.effects.upstream_operation;
    }
    read_state_again();
    for (Waiter& waiter : waiters) {
        if (waiter.reply) {
            Outcome outcome = outcome_after_failure(waiter, error);
            result.answers.push_back(answer_with(std::move(waiter.reply), std::move(outcome)));
        }
    }
    for (PendingAnswer& answer : others) {
        result.answers.emplace_back([answer = std::move(answer), error]() mutable { answer(std::unexpected(error)); });
    }
    return result;
}

void Writer::read_state_again() {
    head_ = Ledger::load_head(*context_.state);
    repository_.intents.forget_uncommitted(head_);
    followed_policy_.reset();
    branches_.load_afresh();
}

void Writer::take_callers(LoadedBranch& loaded, std::vector<Waiter>& waiters, std::vector<PendingAnswer>& others) {
    Lifecycle& lifecycle = loaded.branch.lifecycle;
    for (auto& answered : lifecycle.take_answers()) {
        waiters.push_back(std::move(answered.first));
    }
    for (Arrival& arrival : std::exchange(loaded.arrivals, {})) {
        waiters.push_back(std::move(arrival.waiter));
    }
    for (LoadedBranch::Withdrawal& withdrawal : std::exchange(loaded.withdrawals, {})) {
        waiters.push_back(std::move(withdrawal.waiter));
    }
    for (const auto& [id, live] : lifecycle.table().all()) {
        std::ranges::move(std::exchange(lifecycle.table().at(id).waiters, {}), std::back_inserter(waiters));
    }
    for (LoadedBranch::Command& pending : std::exchange(loaded.commands, {})) {
        if (pending.done) {
            others.emplace_back(std::move(pending.done));
        }
    }
}

Outcome Writer::outcome_after_failure(const Waiter& waiter, const Error& error) {
    LoadedBranch* loaded = branches_.find(waiter.branch);
    const Ledger ledger(*context_.state, head_.on(loaded != nullptr ? loaded->head : BranchHead{waiter.branch}));
    Outcome outcome =
        waiter.returned(ledger.head, context_.clock->now(), Refusal::of(Code::busy, error.message, error.hint));
    if (const auto receipt = ledger.receipt(waiter.head); receipt && receipt->pusher == waiter.pusher.id) {
        return ledger.outcome(receipt->proposal).value_or(outcome);
    }
    if (const LiveProposal* live =
            loaded != nullptr ? loaded->branch.lifecycle.table().carrying(waiter.head) : nullptr) {
        outcome.status = live->outcome.status;
        outcome.proposal = live->id();
    } else if (error.kind == ErrorKind::uncertain || unsettled_.contains(waiter.head)) {
        // The push may yet land, so it must not be called returned, now or when it is pushed again.
        unsettled_.insert(waiter.head);
        outcome.status = Status::queued;
    }
    return outcome;
}

CycleResult Writer::start_over(const Error& why, bool is_settled) {
    if (is_settled) {
        unsettled_.clear();
    }
    CycleResult result = on_failed({}, why);
    repository_.intents.start_over(head_);
    sweep();
    stalled_ = false;
    return result;
}

}  // namespace ft
