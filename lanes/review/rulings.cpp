// What the review stage does with the decisions of people and models.

#include <ranges>

#include <fmt/core.h>

#include "lanes/review/clearance.hpp"
#include "lanes/review/deciders.hpp"
#include "lanes/review/rejections.hpp"
#include "lanes/review/review_stage.hpp"

namespace ft {
namespace {

/// A ruling that was made already may be made again, since its answer may have been lost.
Result<void> check_ended(const std::optional<Outcome>& outcome, const Decision& made) {
    if (!outcome) {
        return fail(ErrorKind::not_found, "there is no such proposal", "list those that wait with: git ft review");
    }
    const bool was_rejected = outcome->refusal && outcome->refusal->code == Code::rejected;
    if (made.rejects() ? was_rejected : made.approves() && outcome->landed()) {
        return {};
    }
    return outcome->landed()
               ? fail(ErrorKind::conflict, "the proposal has already landed", "undo it with git ft revert")
               : fail(ErrorKind::conflict, "the proposal was returned: " + outcome->refusal->message,
                      "there is nothing to decide unless it is pushed again");
}

/// Whether `made` has been made before, and has left nothing for its maker to decide.
bool is_repeat(const Decision& made, const Outcome& outcome, const Reviewer& reviewer) {
    const auto& decisions = outcome.review.decisions;
    const auto last = std::ranges::find(decisions | std::views::reverse, made.by, &Decision::by);
    if (last.base() == decisions.begin() || last->action != made.action) {
        return false;
    }
    return made.approves() ? !reviewer.is_admin && marks_for(reviewer, outcome).empty()
                           : outcome.review.awaits == Review::Awaits::author && last->reason == made.reason;
}

/// What of the question `reviewer` decides on, if they may make that decision.
Result<Shown> part_for(const Reviewer& reviewer, const Decision& made, const Outcome& outcome, const Policy& policy) {
    Shown part = outcome.review.question;
    part.parts.clear();
    const bool is_own = made.by == outcome.pusher.user;
    if (is_own && (!reviewer.is_admin || (made.approves() && !policy.allows_self_approval()))) {
        return fail(ErrorKind::forbidden, "the change is your own, or that of an agent on your token",
                    reviewer.is_admin ? "the policy has self_approval = false, so ask a colleague to review it"
                                      : "ask a colleague to review it");
    }
    if (reviewer.is_admin) {
        return part;
    }
    part.marks = marks_for(reviewer, outcome);
    if (part.marks.empty()) {
        return fail(
            ErrorKind::forbidden,
            "this proposal does not wait for you: a member decides only when asked, or as an owner of its paths",
            fmt::format("ask {}; you can still comment", describe_deciders(outcome.review.question)));
    }
    part.merged.clear();
    std::erase_if(part.concerns,
                  [&](const Concern& concern) { return !std::ranges::binary_search(part.marks, mark_of(concern)); });
    return part;
}

/// Takes off `review` what the approval of `part` answers. Returns whether other people's parts are still open.
bool settle(Review& review, const Shown& part) {
    const auto is_answered = [&](const std::string& mark) { return std::ranges::binary_search(part.marks, mark); };
    for (const Concern& concern : concerns_of_people(review)) {
        if (concern.check == changes_check && is_answered(mark_of(concern))) {
            std::erase(review.objectors, concern.deciders.front());
        }
    }
    Shown rest = review.question;
    std::erase_if(rest.parts, [&](const OpenPart& open) { return is_answered(open.marks.front()); });
    std::erase_if(rest.marks, is_answered);
    std::erase_if(rest.concerns, [&](const Concern& concern) { return is_answered(mark_of(concern)); });
    if (rest.parts.empty() || rest.concerns.empty()) {
        return false;
    }
    review.question = std::move(rest);
    return true;
}

std::unexpected<Error> review_has_moved(std::string message) {
    return fail(ErrorKind::conflict, std::move(message),
                "look at it again, on its page or with git ft review show, and decide on what you see");
}

}  // namespace

Result<void> ReviewStage::rule(Cycle& cycle, Ruling ruling) {
    LiveProposal* live = lifecycle_->table().find(ruling.proposal);
    const auto outcome = live != nullptr ? live->outcome : cycle.ledger().outcome(ruling.proposal);
    if (outcome && outcome->head != ruling.decision.head) {
        return fail(ErrorKind::conflict,
                    fmt::format("the head of proposal {} is {}", to_string(ruling.proposal), outcome->head.hex()),
                    "look at that one with git ft review show, and decide on what you see");
    }
    auto ruled = live != nullptr ? rule_on_live(cycle, *live, ruling) : check_ended(outcome, ruling.decision);
    if (ruled && ruling.lesson) {
        admission_->admit_unattended(cycle, std::move(ruling.lesson));
    }
    return ruled;
}

Result<void> ReviewStage::rule_on_live(Cycle& cycle, LiveProposal& live, Ruling& ruling) {
    Decision& made = ruling.decision;
    const std::string& seen = ruling.seen_version;
    const Review& review = live.outcome.review;
    if (is_repeat(made, live.outcome, ruling.reviewer)) {
        return {};
    }
    auto shown = part_for(ruling.reviewer, made, live.outcome, cycle.policy());
    if (!shown) {
        return pass_on(shown);
    }
    if (live.is<state::Sealed>() && !made.approves()) {
        return fail(ErrorKind::conflict, "the proposal has been sent to the upstream",
                    "if it lands, undo it with git ft revert");
    }
    if (!seen.empty() && seen != review_version(review, contests_->contests().with(live.id()))) {
        return made.approves() && was_approved_at(review, seen)
                   ? Result<void>{}
                   : review_has_moved("the proposal's review has moved on since it was shown to you");
    }
    made.shown = std::move(*shown);
    made.is_own = made.by == live.outcome.pusher.user;
    if (made.approves()) {
        return take_approval(cycle, live, std::move(made), seen);
    }
    if (made.rejects()) {
        reject(cycle, live, std::move(made));
    } else if (live.is<state::Held>() && live.follows == ProposalId::none) {
        ask_for_changes(cycle, live, std::move(made));
    } else {
        return fail(ErrorKind::conflict, "the proposal is not waiting for a review of its own",
                    "comment on it, or reject it");
    }
    return {};
}

void ReviewStage::ask_for_changes(Cycle& cycle, LiveProposal& live, Decision made) {
    Review& review = live.outcome.review;
    if (std::ranges::count(review.objectors, made.by) == 0) {
        review.objectors.insert(review.objectors.begin(), made.by);
        const Concern concern = concerns_of_people(review).front();
        review.question.concerns.insert(review.question.concerns.begin(), concern);
        review.question.marks.insert(std::ranges::lower_bound(review.question.marks, mark_of(concern)),
                                     mark_of(concern));
        review.question.parts.push_back({concern.deciders, {mark_of(concern)}});
    }
    review.awaits = Review::Awaits::author;
    live.outcome.refusal =
        Refusal::of(Code::held, fmt::format("{} asks for changes: {}", made.by, made.reason),
                    "read the comments with git ft review show, amend or add commits, then push again");
    cycle.announce(
        {.kind = Event::Kind::proposal_changes_requested, .user = made.by, .text = made.reason, .proposal = live.id()});
    // A worker has ended by now, so another must take its intent.
    const Intent* intent = intents_->table().find(parse_intent_id(live.intent));
    if (!live.outcome.pusher.worker.empty() && intent != nullptr && intent->state == Intent::State::taken) {
        intents_->editor(cycle).end_lease(intent->id, live.outcome.refusal->message);
    }
    review.decisions.push_back(std::move(made));
    lifecycle_->store_soon(live.id());
}

Result<void> ReviewStage::take_approval(Cycle& cycle, LiveProposal& live, Decision made, std::string_view seen) {
    if (live.follows != ProposalId::none) {
        return fail(ErrorKind::conflict, fmt::format("it builds on proposal {}", to_string(live.follows)),
                    "decide that one first; this one is then screened on its own");
    }
    const Review& review = live.outcome.review;
    const Contest* contest = contests_->contests().with(live.id());
    const bool is_choice = contest != nullptr && contests_->is_candidate(live);
    if (!is_choice && live.outcome.status != Status::held && review.awaits != Review::Awaits::model) {
        const bool was_approved = !review.decisions.empty() && review.decisions.back().approves();
        return was_approved ? Result<void>{}
                            : fail(ErrorKind::conflict, "the proposal is not waiting for a review",
                                   "it is queued, and will be held if it needs one");
    }
    // An approval that does not say what it was shown could be meant for an earlier question.
    if (seen.empty() && !has_one_question(review, contest)) {
        return review_has_moved(
            "the proposal has waited for more than one decision, and no \"version\" says which you mean");
    }
    if (!is_choice) {
        approve(cycle, live, std::move(made));
        return {};
    }
    if (contest->winner != ProposalId::none) {
        return fail(ErrorKind::conflict, "another candidate has been chosen",
                    "if it lands, undo it with git ft revert");
    }
    made.shown.reset();
    contests_->choose(cycle, live, std::move(made));
    return {};
}

/// An approval lands nothing by itself: the proposal is screened and validated again.
void ReviewStage::approve(Cycle& cycle, LiveProposal& live, Decision made) {
    cycle.announce({.kind = Event::Kind::proposal_approved,
                    .user = made.by,
                    .text = made.reason.empty() ? "approved" : made.reason,
                    .proposal = live.id()});
    Review& review = live.outcome.review;
    if (made.layer == layer::human) {
        forget_doubts(cycle.ledger(), live.outcome.pusher.user, made.shown.value());
        made.is_partial = settle(review, *made.shown);
    }
    if (!review.decisions.emplace_back(std::move(made)).is_partial) {
        lifecycle_->release(cycle, live.id());
        return;
    }
    if (review.awaits != Review::Awaits::author || review.objectors.empty()) {
        review.awaits = Review::Awaits::person;
        live.outcome.refusal = held_for(review);
    }
    lifecycle_->store_soon(live.id());
}

void ReviewStage::reject(Cycle& cycle, LiveProposal& live, Decision made) {
    Refusal refusal = rejected(made);
    remember_rejection(cycle.ledger(), made, cycle.time());
    if (made.layer == layer::human) {
        remember_doubts(cycle.ledger(), live.outcome.pusher.user, live.outcome.review.question,
                        fmt::format("{} rejected proposal {}: {}", made.by, to_string(live.id()), made.reason),
                        cycle.time());
    }
    live.outcome.review.decisions.push_back(std::move(made));
    lifecycle_->send_back(cycle, live.id(), std::move(refusal));
}

void ReviewStage::on_models_answered(Cycle& cycle, ProposalId id, ModelsAnswer given) {
    LiveProposal* live = lifecycle_->table().find(id);
    // A person may have been quicker.
    if (live == nullptr || live->outcome.review.awaits != Review::Awaits::model) {
        return;
    }
    Review& review = live->outcome.review;
    Decision last = given.decisions.empty() ? Decision{} : given.decisions.back();
    std::ranges::move(given.decisions, std::back_inserter(review.decisions));
    if (last.approves() || last.rejects()) {
        review.decisions.pop_back();
        last.approves() ? approve(cycle, *live, std::move(last)) : reject(cycle, *live, std::move(last));
        return;
    }
    review.awaits = given.over_budget ? Review::Awaits::budget : Review::Awaits::person;
    if (!given.over_budget && last.action == "unsure") {
        remember_doubts(cycle.ledger(), live->outcome.pusher.user, review.question,
                        "models were unsure of proposal " + to_string(id), cycle.time());
    }
    Refusal refusal = held_for(review);
    refusal.message = fmt::format("{}; {}", given.why_undecided, refusal.message);
    lifecycle_->hold(cycle, *live, std::move(refusal));
}

void ReviewStage::ask_models_again(Cycle& cycle, ProposalId id) {
    if (const LiveProposal* live = lifecycle_->table().find(id);
        live != nullptr && live->outcome.review.awaits == Review::Awaits::budget) {
        lifecycle_->release(cycle, id);
    }
}

}  // namespace ft
