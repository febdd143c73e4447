#include "lanes/work/desk.hpp"

namespace ft {
namespace {

std::unexpected<Error> access_lost() {
    return fail(ErrorKind::unauthenticated, "your token has been revoked or has expired", "call again with another");
}

}  // namespace

Desk::Desk(const Context& context, const Head& head) : context_(&context) {
    restore(head);
}

void Desk::restore(const Head& head) {
    board_ = std::make_unique<Board>(Ledger(*context_->state, head), presence_, context_->clock->now());
    ahead_of_journal_ = false;
}

void Desk::start_over(const Head& head) {
    // The old board takes with it the times when its holders were heard.
    board_.reset();
    restore(head);
}

void Desk::call(IntentCall call, IntentReply reply) {
    calls_.emplace_back(std::move(call), std::move(reply));
}

void Desk::take(std::uint64_t number, Taker taker) {
    deadlines_.emplace(taker.until, number);
    takers_.emplace(number, std::move(taker));
    has_new_taker_ = true;
}

void Desk::cancel_take(std::uint64_t number) {
    if (const auto node = takers_.extract(number)) {
        deadlines_.erase({node.mapped().until, number});
    }
}

std::optional<Time> Desk::next_due() const {
    if (holder_is_back_) {
        return Time{};
    }
    const auto midnight =
        board_->over_budget().empty() ? std::nullopt : std::optional(budget_day_ + std::chrono::days(1));
    return earliest(earliest(board_->leases().next_due(), midnight),
                    deadlines_.empty() ? std::nullopt : std::optional(deadlines_.begin()->first));
}

void Desk::follow_policy(Cycle& cycle) {
    if (board_->size() > 0 || !calls_.empty()) {
        board_->leases().set_rules(cycle.policy().leases(), cycle.time());
    }
}

void Desk::sweep(Cycle& cycle) {
    follow_policy(cycle);
    for (const IntentId id : std::set(board_->in_state(Intent::State::taken))) {
        if (!context_->screen->still_allowed(board_->find(id)->holder)) {
            intents(cycle).end_lease(id, "its holder's token was revoked");
        }
    }
    for (auto next = takers_.begin(); next != takers_.end();) {
        const auto& [number, taker] = *next++;
        if (!context_->screen->still_allowed(taker.by)) {
            answer_taker(number, access_lost());
        }
    }
}

void Desk::work(Cycle& cycle, bool closing, const std::function<bool(const Intent&)>& is_proposed) {
    follow_policy(cycle);
    for (const IntentId id : board_->leases().review(cycle.time(), std::exchange(holder_is_back_, false))) {
        is_proposed(*board_->find(id)) ? board_->leases().prolong(id, cycle.time())
                                       : intents(cycle).end_lease(id, "its holder fell silent");
    }
    if (const Time today = std::chrono::floor<std::chrono::days>(cycle.time());
        std::exchange(budget_day_, today) != today) {
        intents(cycle).end_waits_for_budget();
    }
    for (auto& [call, reply] : calls_) {
        Given given = context_->screen->still_allowed(call.by) ? Given(intents(cycle).apply(call)) : access_lost();
        answers_.emplace_back(std::exchange(reply, {}), std::move(given));
    }
    calls_.clear();
    serve_takers(cycle, closing);
    ahead_of_journal_ = board_->write(cycle.ledger());
}

void Desk::serve_takers(Cycle& cycle, bool closing) {
    has_new_taker_ = false;
    for (auto next = takers_.begin(); next != takers_.end() && board_->best(Wanted::any) != IntentId::none;) {
        const auto& [number, taker] = *next;
        const IntentId best = board_->best(taker.wanted);
        if (best != IntentId::none && intents(cycle).stop_if_over_budget(best)) {
            continue;
        }
        ++next;
        if (best == IntentId::none) {
            continue;
        }
        // It may hold another lease, and have been silent for as long as it has waited.
        hear(taker.by, cycle.time());
        answer_taker(number, context_->screen->still_allowed(taker.by) ? Given(intents(cycle).lease(best, taker.by))
                                                                       : access_lost());
    }
    while (!deadlines_.empty() && (closing || deadlines_.begin()->first <= cycle.time())) {
        answer_taker(deadlines_.begin()->second, std::nullopt);
    }
}

void Desk::answer_taker(std::uint64_t number, Given given) {
    answers_.emplace_back(std::move(takers_.at(number).reply), std::move(given));
    cancel_take(number);
}

std::vector<Answer> Desk::take_answers() {
    ahead_of_journal_ = false;
    std::vector<Answer> answers;
    for (auto& answered : std::exchange(answers_, {})) {
        answers.emplace_back(
            [answered = std::move(answered)]() mutable { answered.first(std::move(answered.second)); });
    }
    return answers;
}

std::vector<Answer> Desk::answer_failure(const Error& error, const Head& head) {
    for (auto& [call, reply] : std::exchange(calls_, {})) {
        if (reply) {
            answers_.emplace_back(std::move(reply), std::nullopt);
        }
    }
    while (!takers_.empty()) {
        answer_taker(takers_.begin()->first, std::nullopt);
    }
    has_new_taker_ = false;
    for (auto& answered : answers_) {
        answered.second = std::unexpected(error);
    }
    if (ahead_of_journal_ || board_->has_unwritten()) {
        restore(head);
    }
    return take_answers();
}

}  // namespace ft
