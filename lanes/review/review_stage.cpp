#include "lanes/review/review_stage.hpp"

#include <fmt/core.h>

#include "lanes/ledger/notices.hpp"
#include "lanes/ledger/past_landings.hpp"
#include "lanes/review/cleanups.hpp"
#include "lanes/review/clearance.hpp"
#include "lanes/review/deciders.hpp"
#include "lanes/review/rejections.hpp"

namespace ft {
namespace {

/// The commit that has reverted what the pushed commit `original` landed as, unless that was reverted in turn.
Oid revert_of_original(const Oid& original, const Ledger& ledger) {
    const auto receipt = ledger.receipt(original);
    const Oid revert = receipt ? reverter_of(ledger, receipt->copy) : Oid{};
    return revert && !reverter_of(ledger, revert) ? revert : Oid{};
}

}  // namespace

Conclusion ReviewStage::judge_screened(Evaluation& evaluation) {
    const PreparedPush& push = evaluation.push;
    Screening& screening = evaluation.screening;
    if (auto recalled = recall_rejections(screening, push, evaluation.cycle.ledger()); !recalled) {
        return std::move(recalled.error());
    }
    std::ranges::move(concerns_of_people(evaluation.review), std::back_inserter(screening.concerns));
    return Proceed{};
}

/// A person is asked only about a change that applies, and before any command runs on it.
Conclusion ReviewStage::judge_merged(Evaluation& evaluation) {
    const PreparedPush& push = evaluation.push;
    std::vector<Concern>& concerns = evaluation.screening.concerns;
    const bool has_models = screen_->has_models();
    if (still_awaited(concerns, evaluation.review.decisions, has_models) != Review::Awaits::person ||
        evaluation.accepted.rebased.steps.back().tree_after == evaluation.cycle.ledger().head.tree) {
        return Proceed{};
    }
    return ask(evaluation.review, Review::Awaits::person, {push.proposal->base, std::move(concerns)},
               push.submission.head, has_models);
}

/// A model is asked only now, so that no tokens go on a change that could not land.
Conclusion ReviewStage::judge_validated(Evaluation& evaluation) {
    const Submission& submission = evaluation.push.submission;
    Review& review = evaluation.review;
    Accepted& accepted = evaluation.accepted;
    const bool has_models = screen_->has_models();
    Shown question{evaluation.push.proposal->base, std::move(evaluation.screening.concerns)};
    question.merged = unseen_merges(question.concerns, accepted.rebased, review.decisions,
                                    LayeredObjects(accepted.rebased.made, evaluation.objects));
    const Review::Awaits awaited = question.merged.empty()
                                       ? still_awaited(question.concerns, review.decisions, has_models)
                                       : Review::Awaits::person;
    if (awaited != Review::Awaits::nobody) {
        Refusal held = ask(review, awaited, std::move(question), submission.head, has_models);
        if (awaited == Review::Awaits::model) {
            return Park{"waiting for a model's review: " + review.question.concerns.front().sentence()};
        }
        return held;
    }
    accepted.decisions = submission.order ? std::vector{submission.order->decision} : review.decisions;
    accepted.noted_remarks = remarks_on(question.concerns, has_models);
    std::ranges::copy(accepted.noted_remarks, std::back_inserter(accepted.remarks));
    if (const Oid revert = revert_of_original(question.base, evaluation.cycle.ledger())) {
        accepted.remarks.push_back(
            fmt::format("it was made on {}, which {} has reverted: git ft sync, and check that it works without that",
                        question.base.abbreviated(), revert.abbreviated()));
    }
    if (const std::string& proved_by = evaluation.screening.proved_by; !proved_by.empty()) {
        accepted.decisions.push_back({layer::deterministic, "prove", the_server().user, submission.head,
                                      "it is exactly the replacement of the rule " + proved_by});
    }
    return Proceed{};
}

void ReviewStage::on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) {
    if (landing.intent != IntentId::none) {
        keep_cleanup_open(intents_->table().load(landing.intent, cycle.ledger()).value(), landing.written,
                          intents_->editor(cycle));
    }
    if (const auto& order = live.push->submission.order; order && order->reverts) {
        remember_revert(cycle.ledger(), order->reverts, landing.commits.back().to);
        const Pusher author = cycle.ledger().outcome(order->about).value_or(Outcome{}).pusher;
        const Notice notice{
            Notice::Kind::reverted, order->about, order->decision.by,
            fmt::format("{} reverted {}: {}", order->decision.by, order->reverts.abbreviated(), order->decision.reason),
            cycle.time()};
        notify(cycle.ledger(), author, notice);
        // An agent's token may be long gone.
        if (!author.sponsor.empty()) {
            notify(cycle.ledger(), {author.id, author.sponsor, Role::member}, notice);
        }
    }
}

void ReviewStage::on_returned(Cycle& cycle, const LiveProposal& live, const Refusal& refusal) {
    const Pusher& pusher = live.outcome.pusher;
    const bool is_own_doing = refusal.code == Code::withdrawn && (refusal.message.starts_with(pusher.user + ' ') ||
                                                                  refusal.message.starts_with("proposal "));
    if (live.waiters.empty() && !is_own_doing) {
        notify(cycle.ledger(), pusher,
               {refusal.code == Code::rejected ? Notice::Kind::rejected : Notice::Kind::returned,
                live.id(),
                {},
                fmt::format("{}: {}\n{}", name_of(refusal.code), refusal.message, refusal.hint),
                cycle.time()});
    }
}

}  // namespace ft
