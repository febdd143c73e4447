#include "gitd/host/request_commands.hpp"

#include "gitd/host/proposal_commands.hpp"
#include "gitd/host/writer_queue.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "lanes/requests/acceptance.hpp"
#include "lanes/work/spending.hpp"

namespace ft {
namespace {

Spend edited(const Spend& cap, const CapEdit& edit) {
    return {edit.tokens.value_or(cap.tokens), edit.cost_micros.value_or(cap.cost_micros)};
}

}  // namespace

Result<RequestId> make_request(Repository& repository, const std::string& text, const Pusher& by) {
    return repository.writer_queue().edit_intents(
        [&](IntentEditor& intents) { return make_request(intents, text, by); });
}

Result<RequestId> submit_plan(Repository& repository, IntentId id, const Plan& plan, const Pusher& by) {
    return repository.writer_queue().edit_intents(
        [&](IntentEditor& intents) { return take_plan(intents, id, plan, by); });
}

Result<void> answer_request(Repository& repository, RequestId id, std::uint64_t round, const std::string& text) {
    return repository.writer_queue().edit_intents(
        [&](IntentEditor& intents) { return answer_request(intents, id, round, text); });
}

Result<void> cancel_request(Repository& repository, RequestId id, const std::string& reason, const Pusher& by) {
    return repository.writer_queue().commit([&](Cycle& cycle, Branch& branch) {
        IntentEditor intents = branch.repository.intents.editor(cycle);
        branch.lifecycle.request_sweep();
        return cancel_request(intents, id, reason, by);
    });
}

Result<void> edit_criteria(Repository& repository, RequestId id, const std::vector<Criterion>& typed) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& /*branch*/) { return edit_criteria(cycle, id, typed); });
}

Result<void> tick_criterion(Repository& repository, RequestId id, const std::string& text, const std::string& user) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& /*branch*/) { return tick_criterion(cycle, id, text, user); });
}

Result<void> settle_criteria(Repository& repository, const Request& judged) {
    return repository.writer_queue().edit_intents([&](IntentEditor& intents) {
        settle_criteria(intents, judged);
        return Result<void>{};
    });
}

Result<void> stop_judging(Repository& repository, RequestId id) {
    return repository.writer_queue().commit([&](Cycle& cycle, Branch& /*branch*/) {
        stop_judging(cycle.ledger(), id);
        return Result<void>{};
    });
}

Shipping shipping_of(Repository& repository) {
    const auto policy = repository.policy_at(repository.head().tree);
    Shipping shipping{
        std::ranges::any_of(policy->checks(), [](const Check& check) { return check.when != Check::When::optional; }),
        repository.context().has_release};
    scan_live_outcomes(repository, {}, [&](const Outcome& outcome) {
        if (outcome.status == Status::held && outcome.review.awaits == Review::Awaits::person) {
            shipping.held[parse_intent_id(outcome.intent)] = outcome.proposal;
        }
        return true;
    });
    return shipping;
}

Result<void> edit_request_cap(Repository& repository, RequestId id, const CapEdit& edit) {
    return repository.writer_queue().edit_intents([&](IntentEditor& intents) {
        set_cap(intents.cycle().ledger(), id, edited(cap_of(intents.cycle().ledger(), id), edit));
        intents.end_waits_for_budget();
        return Result<void>{};
    });
}

Result<void> edit_caps(Repository& repository, const CapEdits& edits) {
    return repository.writer_queue().edit_intents([&](IntentEditor& intents) {
        const Caps caps = caps_of(intents.cycle().ledger());
        set_caps(intents.cycle().ledger(), {edited(caps.request, edits.request), edited(caps.user, edits.user),
                                            edited(caps.repository, edits.repository)});
        intents.end_waits_for_budget();
        return Result<void>{};
    });
}

Result<std::uint64_t> release_certified(Repository& repository, const std::string& by) {
    return repository.writer_queue().commit([&](Cycle& cycle, Branch& /*branch*/) -> Result<std::uint64_t> {
        const Oid certified = cycle.ledger().head.certified;
        if (!certified) {
            return fail(ErrorKind::conflict, "no commit is certified", "git ft checks shows where trunk stands");
        }
        return queue_release(cycle, {.commit = certified, .by = by});
    });
}

Result<std::uint64_t> roll_back_release(Repository& repository, const Rollback& rollback) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& /*branch*/) { return roll_back(cycle, rollback); });
}

Result<void> save_release(Repository& repository, const Release& release) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& /*branch*/) { return update_release(cycle, release); });
}

}  // namespace ft
