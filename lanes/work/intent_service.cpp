#include "lanes/work/intent_service.hpp"

namespace ft {
namespace {

std::unexpected<Error> access_lost() {
    return fail(ErrorKind::unauthenticated, "your token has been revoked or has expired", "call again with another");
}

}  // namespace

IntentService::IntentService(const Context& context, const Head& head) : context_(&context) {
    restore(head);
}

void IntentService::restore(const Head& head) {
    table_ = std::make_unique<IntentTable>(Ledger(*context_->state, head), activity_, context_->clock->now());
    ahead_of_journal_ = false;
}

void IntentService::start_over(const Head& head) {
    // The old table takes with it the times when its holders were heard.
    table_.reset();
    restore(head);
}

void IntentService::take(std::uint64_t number, Taker taker) {
    deadlines_.emplace(taker.until, number);
    takers_.emplace(number, std::move(taker));
    has_new_taker_ = true;
}

void IntentService::cancel_take(std::uint64_t number) {
    if (const auto node = takers_.extract(number)) {
        deadlines_.erase({node.mapped().until, number});
    }
}

std::optional<Time> IntentService::next_due() const {
    if (holder_is_back_) {
        return Time{};
    }
    const auto midnight =
        table_->over_budget().empty() ? std::nullopt : std::optional(budget_day_ + std::chrono::days(1));
    return earliest(earliest(table_->leases().next_due(), midnight),
                    deadlines_.empty() ? std::nullopt : std::optional(deadlines_.begin()->first));
}

void IntentService::follow_policy(Cycle& cycle) {
    if (table_->size() > 0 || !calls_.empty()) {
        table_->leases().set_rules(cycle.policy().leases(), cycle.time());
    }
}

void IntentService::sweep(Cycle& cycle) {
    follow_policy(cycle);
    for (const IntentId id : std::set(table_->in_state(Intent::State::taken))) {
        if (!context_->screen->still_allowed(table_->find(id)->holder)) {
            editor(cycle).end_lease(id, "its holder's token was revoked");
        }
    }
    for (auto next = takers_.begin(); next != takers_.end();) {
        const auto& [number, taker] = *next++;
        if (!context_->screen->still_allowed(taker.by)) {
            answer_taker(number, access_lost());
        }
    }
}

void IntentService::work(Cycle& cycle, bool closing, const std::function<bool(const Intent&)>& is_proposed) {
    follow_policy(cycle);
    for (const IntentId id : table_->leases().review(cycle.time(), std::exchange(holder_is_back_, false))) {
        is_proposed(*table_->find(id)) ? table_->leases().prolong(id, cycle.time())
                                       : editor(cycle).end_lease(id, "its holder fell silent");
    }
    if (const Time today = std::chrono::floor<std::chrono::days>(cycle.time());
        std::exchange(budget_day_, today) != today) {
        editor(cycle).end_waits_for_budget();
    }
    for (auto& [call, reply] : calls_) {
        CallResult result =
            context_->screen->still_allowed(call.by) ? CallResult(editor(cycle).apply(call)) : access_lost();
        answers_.emplace_back(std::exchange(reply, {}), std::move(result));
    }
    calls_.clear();
    serve_takers(cycle, closing);
    write(cycle);
}

bool IntentService::write(Cycle& cycle) {
    const bool has_written = table_->write(cycle.ledger());
    ahead_of_journal_ = ahead_of_journal_ || has_written;
    return has_written;
}

void IntentService::serve_takers(Cycle& cycle, bool closing) {
    has_new_taker_ = false;
    for (auto next = takers_.begin(); next != takers_.end() && table_->best(Wanted::any) != IntentId::none;) {
        const auto& [number, taker] = *next;
        const IntentId best = table_->best(taker.wanted);
        if (best != IntentId::none && editor(cycle).stop_if_over_budget(best)) {
            continue;
        }
        ++next;
        if (best == IntentId::none) {
            continue;
        }
        // The taker may hold another lease, and have been silent for as long as it has waited.
        renew_leases(taker.by, cycle.time());
        answer_taker(number, context_->screen->still_allowed(taker.by) ? CallResult(editor(cycle).lease(best, taker.by))
                                                                       : access_lost());
    }
    while (!deadlines_.empty() && (closing || deadlines_.begin()->first <= cycle.time())) {
        answer_taker(deadlines_.begin()->second, std::nullopt);
    }
}

void IntentService::answer_taker(std::uint64_t number, CallResult result) {
    answers_.emplace_back(std::move(takers_.at(number).reply), std::move(result));
    cancel_take(number);
}

std::vector<PendingAnswer> IntentService::take_answers() {
    std::vector<PendingAnswer> answers;
    for (auto& answered : std::exchange(answers_, {})) {
        answers.emplace_back([answered = std::move(answered)](const Result<void>& committed) mutable {
            answered.first(committed ? std::move(answered.second) : std::unexpected(committed.error()));
        });
    }
    return answers;
}

std::vector<PendingAnswer> IntentService::give_up_calls() {
    for (auto& [call, reply] : std::exchange(calls_, {})) {
        if (reply) {
            answers_.emplace_back(std::move(reply), std::nullopt);
        }
    }
    while (!takers_.empty()) {
        answer_taker(takers_.begin()->first, std::nullopt);
    }
    has_new_taker_ = false;
    return take_answers();
}

void IntentService::forget_uncommitted(const Head& head) {
    if (ahead_of_journal_ || table_->has_unwritten()) {
        restore(head);
    }
}

}  // namespace ft
