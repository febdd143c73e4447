#include "lanes/proposals/admission.hpp"

#include <ranges>

#include <fmt/core.h>

#include "lanes/ledger/past_landings.hpp"
#include "lanes/ledger/withdrawals.hpp"
#include "lanes/proposals/revisions.hpp"
#include "lanes/validate/read_syntax.hpp"
#include "lanes/validate/repeats.hpp"

namespace ft {
namespace {

/// The answer to a push whose head has itself landed, unless it is to land again.
std::optional<Outcome> answer_to_repeat(Cycle& cycle, const Arrival& arrival) {
    const Submission& submission = arrival.push->submission;
    const Ledger& ledger = cycle.ledger();
    const bool relands = submission.options.reland;
    const auto receipt = ledger.receipt(submission.head);
    if (!receipt) {
        return withdrawn_meanwhile(ledger, submission);
    }
    if (receipt->pusher != submission.pusher.id) {
        return relands ? withdrawn_meanwhile(ledger, submission) : Lifecycle::landed_by_another(arrival.waiter, cycle);
    }
    Outcome outcome = ledger.outcome(receipt->proposal).value();
    // It may have landed on trunk before the branch left it.
    outcome.branch = ledger.head.branch;
    for (const LandedCommit& commit : outcome.commits) {
        if (const Oid reverter = reverter_of(ledger, commit.to)) {
            const std::string how =
                fmt::format("has been reverted by {}, whose message says why, since it landed", reverter.abbreviated());
            return relands ? withdrawn_meanwhile(ledger, submission)
                           : arrival.waiter.returned(ledger.head, cycle.time(),
                                                     already_landed(submission.head, how, *receipt));
        }
    }
    if (relands) {
        outcome.remarks.emplace_back(
            "nothing was landed again: this is the answer to your earlier push of the same commit");
    }
    return outcome;
}

/// A read is never dropped: those that a proposal's own pusher adds by pushing it again count too.
void add_reads(PreparedPush& push, const Options& more) {
    Options& options = push.submission.options;
    options.merge = options.merge && more.merge;
    std::vector<Read> declared;
    for (const Options* each : {&std::as_const(options), &more}) {
        std::ranges::copy_if(each->reads, std::back_inserter(declared),
                             [&](const Read& read) { return !std::ranges::binary_search(each->captured, read); });
    }
    std::ranges::copy(more.captured, std::back_inserter(options.captured));
    keep_only_captured(options.captured, std::move(declared));
    std::ranges::copy(more.reads, std::back_inserter(options.reads));
    std::ranges::sort(options.reads);
    options.reads.erase(std::ranges::unique(options.reads).begin(), options.reads.end());
    push.proposal.reset();
}

}  // namespace

bool Admission::admit(Cycle& cycle, Arrival& arrival) {
    if (const auto outcome = answer_to_repeat(cycle, arrival)) {
        lifecycle_->answer(arrival.waiter, *outcome);
        return false;
    }
    ProposalTable& table = lifecycle_->table();
    const Submission& submission = arrival.push->submission;
    LiveProposal* replaced = table.on_topic(submission.pusher, submission.topic);
    replaced = replaced != nullptr && replaced->is<state::Sealed>() ? nullptr : replaced;
    if (LiveProposal* twin = table.carrying(submission.head);
        twin != nullptr && (twin != replaced || twin->outcome.head == submission.head)) {
        if (twin == replaced) {
            remember_topic_push(cycle.ledger(), submission);
        }
        return join(cycle, *twin, arrival);
    }
    const std::optional<Outcome> revised =
        replaced != nullptr ? replaced->outcome : find_revised(cycle, *arrival.push, table);
    replaced = revised ? table.find(revised->proposal) : nullptr;
    if (const auto refusal = refusal_of_new(cycle.ledger(), submission, replaced != nullptr)) {
        lifecycle_->answer(arrival.waiter, arrival.waiter.returned(cycle.start(), cycle.time(), *refusal));
        return false;
    }
    remember_topic_push(cycle.ledger(), submission);
    LiveProposal live;
    live.outcome = arrival.waiter.queued(cycle.start(), cycle.time());
    live.outcome.proposal = ProposalId{++cycle.ledger().head.proposals};
    live.outcome.topic = submission.topic;
    // A push that cannot even be measured is refused at once, whether or not it would wait.
    const bool waits = submission.options.wait || !arrival.push->proposal;
    // Only a proposal that has been put up for review has a conversation.
    if (revised &&
        (!revised->subject.empty() || !revised->review.earlier.empty() || !revised->review.reviewer.empty())) {
        live.outcome.review = inherited_review(*revised);
    }
    share_requests_on_paths(cycle.ledger(), *arrival.push, table, live.outcome.review);
    if (!submission.options.reviewer.empty()) {
        live.outcome.review.reviewer = submission.options.reviewer;
    }
    if (replaced != nullptr) {
        replace(cycle, *replaced, *arrival.push, live.id());
    }
    live.intent = submission.options.intent;
    if (waits) {
        live.waiters.push_back(std::move(arrival.waiter));
    } else {
        lifecycle_->answer(arrival.waiter, live.outcome);
        lifecycle_->store_soon(live.id());
    }
    live.push = std::move(arrival.push);
    if (live.push->submission.order && live.push->proposal) {
        Lifecycle::give_subject(cycle, live);
    }
    queue(cycle, table.add(std::move(live), state::Arrived{}));
    return waits;
}

void Admission::replace(Cycle& cycle, LiveProposal& old, PreparedPush& push, ProposalId by) {
    Options& options = push.submission.options;
    const bool is_on_topic = !old.outcome.topic.empty() && old.outcome.topic == push.submission.topic;
    const Options& before = Lifecycle::push_of(cycle, old).submission.options;
    if (!is_on_topic) {
        options.intent = options.intent.empty() ? before.intent : options.intent;
        options.why = options.why.empty() ? before.why : options.why;
    }
    // The old commits land with the new ones, and still rely on what they read.
    if (push.proposal && std::ranges::count(push.proposal->commits, old.outcome.head) > 0 && !is_on_topic) {
        add_reads(push, before);
    }
    lifecycle_->send_back(cycle, old.id(),
                          Refusal::of(Code::withdrawn,
                                      fmt::format("proposal {} replaced it {}", to_string(by),
                                                  is_on_topic ? "on the same topic" : "as its next revision"),
                                      "follow that proposal instead"));
}

std::optional<Refusal> Admission::refusal_of_new(const Ledger& ledger, const Submission& submission,
                                                 bool replaces) const {
    if (auto overtaken = overtaken_on_topic(ledger, submission)) {
        return overtaken;
    }
    const ProposalTable& table = lifecycle_->table();
    if (!replaces && !submission.order &&
        (table.all().size() >= limits_->queue_depth_max ||
         table.count_for(submission.pusher.user) >= limits_->user_queue_depth_max)) {
        return Refusal::of(Code::busy, "too many proposals are queued or held (queue_depth_max, user_queue_depth_max)",
                           "push again in a second, or withdraw proposals that are held");
    }
    return std::nullopt;
}

void Admission::admit_unattended(Cycle& cycle, std::unique_ptr<PreparedPush> push) {
    std::ignore = pipeline_->measure(cycle, *push);
    Waiter nobody{[](const Outcome& /*outcome*/) {}, push->submission.pusher, push->submission.head};
    Arrival arrival{std::move(push), std::move(nobody)};
    admit(cycle, arrival);
}

bool Admission::join(Cycle& cycle, LiveProposal& live, Arrival& arrival) {
    const Options& options = arrival.push->submission.options;
    const bool is_own = live.outcome.pusher.id == arrival.waiter.pusher.id;
    if (is_own && !live.is<state::Sealed>() && (!options.reads.empty() || !options.merge)) {
        add_reads(Lifecycle::push_of(cycle, live), options);
        lifecycle_->store_soon(live.id());
    }
    if (is_own && !live.is<state::Sealed>() && !options.reviewer.empty() &&
        options.reviewer != live.outcome.review.reviewer) {
        live.outcome.review.reviewer = options.reviewer;
        lifecycle_->release(cycle, live.id());
    }
    // Another pusher waits in any case, since the proposal's own verdict may not be the one for it.
    if ((!options.wait && is_own) || live.outcome.status != Status::queued) {
        lifecycle_->answer(arrival.waiter, live.outcome);
        if (!live.stored) {
            lifecycle_->store_soon(live.id());
        }
        return false;
    }
    const Waiter& waiter = live.waiters.emplace_back(std::move(arrival.waiter));
    if (const auto* retrying = std::get_if<state::Retrying>(&live.state())) {
        const Time soon = cycle.time() + std::chrono::seconds(1);
        lifecycle_->move(cycle, live, state::Retrying{std::min(retrying->due, soon)});
    } else if (const auto* parked = std::get_if<state::Parked>(&live.state());
               parked != nullptr && !parked->notice.empty() && waiter.progress) {
        waiter.progress(parked->notice);
    }
    return true;
}

void Admission::withdraw(Cycle& cycle, ProposalId id, Waiter& waiter) {
    const LiveProposal* live = lifecycle_->table().find(id);
    if (live != nullptr && live->is<state::Sealed>()) {
        Outcome outcome = live->outcome;
        outcome.refusal = Refusal::of(Code::busy, "it has been sent to the upstream, and may have landed",
                                      "ask for its outcome in a moment");
        lifecycle_->answer(waiter, outcome);
        return;
    }
    if (live != nullptr) {
        lifecycle_->send_back(
            cycle, id,
            Refusal::of(Code::withdrawn, waiter.pusher.user + " withdrew it", "push it again to propose it anew"));
    }
    lifecycle_->answer(waiter, cycle.ledger().outcome(id).value_or(Outcome{}));
}

void Admission::queue_arrived(Cycle& cycle) {
    ProposalTable& table = lifecycle_->table();
    while (!table.retrying().empty() && table.retrying().begin()->first <= cycle.time()) {
        lifecycle_->release(cycle, table.retrying().begin()->second);
    }
    while (!table.arrived().empty()) {
        queue(cycle, table.at(*table.arrived().begin()));
    }
}

void Admission::queue(Cycle& cycle, LiveProposal& live) {
    PreparedPush& push = Lifecycle::push_of(cycle, live);
    const auto measured = pipeline_->measure(cycle, push);
    // After a start the proposal may still have the outcome that it was stored with.
    lifecycle_->release(cycle, live.id());
    ProposalTable& table = lifecycle_->table();
    if (!measured) {
        // After a fault the proposal must still be found by a push that repeats it or builds on it.
        table.link(live, {push.submission.head}, ProposalId::none);
        Pipeline::is_server_fault(measured.error()) ? lifecycle_->retry_later(cycle, live, measured.error())
                                                    : lifecycle_->send_back(cycle, live.id(), measured.error());
        return;
    }
    table.link(live, push.proposal->commits, find_leader(live.id(), push.proposal->commits));
    if (live.follows != ProposalId::none) {
        follow(cycle, live, table.at(live.follows));
        return;
    }
    // A brake goes by lane, so the lane is the one that today's policy gives.
    if (push.lane.empty() || push.screened_by != cycle.shared_policy()) {
        push.lane = choose_lane(*push.proposal, cycle.policy());
    }
    lifecycle_->move(cycle, live, state::Queued{});
}

ProposalId Admission::find_leader(ProposalId id, std::span<const Oid> commits) {
    for (const Oid& commit : commits | std::views::reverse) {
        if (const LiveProposal* leader = lifecycle_->table().carrying(commit); leader != nullptr && leader->id() < id) {
            return leader->id();
        }
    }
    return ProposalId::none;
}

void Admission::follow(Cycle& cycle, LiveProposal& live, const LiveProposal& leader) {
    for (const Stage* stage : *stages_) {
        if (auto allowed = stage->check_follower(live, leader); !allowed) {
            lifecycle_->send_back(cycle, live.id(), std::move(allowed.error()));
            return;
        }
    }
    lifecycle_->move(cycle, live, state::Following{});
    if (leader.is<state::Held>()) {
        lifecycle_->hold_follower(cycle, live);
    } else if (leader.is<state::Parked, state::Retrying, state::Ready, state::Sealed>()) {
        live.tell_waiters(fmt::format("waiting: it builds on proposal {}, which waits too", to_string(leader.id())));
    }
}

}  // namespace ft
