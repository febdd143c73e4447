#include "lanes/proposals/lifecycle.hpp"

#include <fmt/core.h>

#include "lanes/land/protected_branches.hpp"
#include "lanes/ledger/gather.hpp"
#include "lanes/ledger/returned_work.hpp"
#include "lanes/ledger/withdrawals.hpp"
#include "lanes/proposals/revisions.hpp"
#include "lanes/validate/repeats.hpp"
#include "notes/excerpt.hpp"
#include "notes/fold.hpp"
#include "notes/message.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// A fault that passes within the first few seconds goes unnoticed by the pusher.
constexpr std::uint32_t faults_waited_out_max = 2;
constexpr std::uint32_t retry_doublings_max = 6;
constexpr std::size_t subject_bytes_max = 120;
// Returned work goes through the journal, which holds up every other push meanwhile.
constexpr std::size_t returned_bytes_max = 8 * mebibyte;

void announce_refusal(Cycle& cycle, const Outcome& outcome) {
    const Refusal& refusal = outcome.refusal.value();
    Event event{.kind = outcome.status == Status::held ? Event::Kind::proposal_held : Event::Kind::proposal_returned,
                .user = outcome.pusher.user,
                .text = refusal.message,
                .proposal = outcome.proposal,
                .code = refusal.code};
    std::ranges::transform(refusal.paths, std::back_inserter(event.paths), &PathProblem::path);
    cycle.announce(std::move(event));
}

void set_status(Outcome& outcome, Status status, std::optional<Refusal> refusal, Cycle& cycle) {
    outcome.status = status;
    outcome.refusal = std::move(refusal);
    outcome.trunk = cycle.ledger().head.tip;
    outcome.time = cycle.time();
    if (outcome.refusal) {
        name_branch_in(*outcome.refusal, outcome.branch);
        announce_refusal(cycle, outcome);
    }
}

}  // namespace

void Lifecycle::load(const Ledger& ledger, const Publisher& publisher) {
    ledger.scan(Table::live, {}, [&](std::string_view /*key*/, std::string_view value) {
        auto live = codec::decode<LiveProposal>(value);
        if (live.outcome.branch != ledger.head.branch) {
            return true;
        }
        live.stored = true;
        ProposalState first_state = state_at_start(live, publisher);
        table_.add(std::move(live), std::move(first_state));
        request_sweep();
        return true;
    });
}

ProposalState Lifecycle::state_at_start(const LiveProposal& live, const Publisher& publisher) const {
    std::optional<state::Parked> parked;
    for (const Stage* stage : *stages_) {
        if (auto park = stage->find_parked(live.id())) {
            parked = {stage, std::move(park->notice)};
        }
    }
    const bool is_follower = live.follows != ProposalId::none;
    if (publisher.has_sealed(live.id())) {
        return state::Sealed{std::move(parked)};
    }
    if (parked) {
        return *parked;
    }
    // A budget that held the proposal may have been raised.
    if (live.outcome.status == Status::held && (is_follower || live.outcome.review.awaits != Review::Awaits::budget)) {
        return state::Held{};
    }
    return is_follower ? ProposalState(state::Following{}) : state::Arrived{};
}

void Lifecycle::move(Cycle& cycle, LiveProposal& live, ProposalState to) {
    table_.move(live, std::move(to));
    for (Stage* stage : *stages_) {
        stage->on_moved(cycle, live);
    }
}

void Lifecycle::park(Cycle& cycle, LiveProposal& live, const Stage& stage, Park park) {
    if (!park.notice.empty()) {
        live.tell_waiters(park.notice);
    }
    if (park.is_stored) {
        store_soon(live.id());
    }
    move(cycle, live, state::Parked{&stage, std::move(park.notice)});
}

void Lifecycle::release(Cycle& cycle, ProposalId id) {
    LiveProposal& live = table_.at(id);
    if (live.is<state::Sealed>()) {
        move(cycle, live, state::Sealed{});
        return;
    }
    live.outcome.status = Status::queued;
    live.outcome.refusal.reset();
    live.outcome.review.awaits = Review::Awaits::nobody;
    if (live.stored) {
        store_soon(id);
    }
    move(cycle, live, state::Arrived{});
}

void Lifecycle::release_all(Cycle& cycle, const Stage& parked_at) {
    for (const ProposalId id : table_.ids_where([&](const LiveProposal& live) { return live.is_kept_by(parked_at); })) {
        release(cycle, id);
    }
}

void Lifecycle::give_subject(Cycle& cycle, LiveProposal& live) {
    const PreparedPush& push = push_of(cycle, live);
    const Commit head = commit_to_land(push.proposal ? push.proposal->steps.back() : Step{push.submission.head},
                                       PushObjects(push, cycle.objects(), cycle.ledger()));
    live.outcome.subject = masked_excerpt(subject_of(head.message), subject_bytes_max);
}

void Lifecycle::hold(Cycle& cycle, LiveProposal& live, Refusal refusal) {
    // A held proposal may outlast the kept originals that it builds on, so it takes its own copy of them.
    PreparedPush& push = push_of(cycle, live);
    auto whole = gather(PushObjects(push, cycle.objects(), cycle.ledger()), cycle.objects(), {&push.submission.head, 1},
                        *limits_);
    if (!whole) {
        send_back(cycle, live.id(),
                  Refusal::of(Code::too_large, "it cannot be held: " + whole.error().message,
                              "git ft sync, then push again"));
        return;
    }
    push.objects = std::move(*whole);
    push.submission.kept_since = Time::max();
    give_subject(cycle, live);
    live.outcome.intent = live.intent;
    live.outcome.commit_count = static_cast<std::uint32_t>(live.commits.size());
    live.outcome.follows = live.follows;
    remember_revision(cycle, live, table_);
    set_status(live.outcome, Status::held, std::move(refusal), cycle);
    move(cycle, live, state::Held{});
    store_soon(live.id());
    dismiss_waiters(live, *live.outcome.refusal);
    release_partial_followers(cycle, live);
    for (const ProposalId follower : table_.followers_of(live.id())) {
        hold_follower(cycle, table_.at(follower));
    }
}

void Lifecycle::release_partial_followers(Cycle& cycle, const LiveProposal& leader) {
    for (const ProposalId id : table_.followers_of(leader.id())) {
        if (LiveProposal& follower = table_.at(id); std::ranges::count(follower.commits, leader.outcome.head) == 0) {
            share_requests_for_review(leader.outcome.review, follower.outcome.review);
            stop_following(cycle, follower);
        }
    }
}

void Lifecycle::stop_following(Cycle& cycle, LiveProposal& live) {
    table_.link(live, live.commits, ProposalId::none);
    release(cycle, live.id());
}

void Lifecycle::hold_follower(Cycle& cycle, LiveProposal& live) {
    hold(cycle, live,
         Refusal::of(Code::held, fmt::format("it builds on proposal {}, which is held", to_string(live.follows)),
                     "it goes on when that one lands; to land other work now, commit it on trunk instead"));
}

void Lifecycle::retry_later(Cycle& cycle, LiveProposal& live, Refusal refusal) {
    const std::chrono::seconds pause(1U << std::min(live.faults++, retry_doublings_max));
    move(cycle, live, state::Retrying{cycle.time() + pause});
    store_soon(live.id());
    live.outcome.refusal = refusal;
    if (live.faults <= faults_waited_out_max) {
        live.tell_waiters("waiting: the server failed while deciding it, and tries again");
    } else {
        dismiss_waiters(live, std::move(refusal));
    }
}

Landing Lifecycle::seal(Cycle& cycle, Cycle& target, LiveProposal& live, const Cleared& cleared,
                        const Objects& objects) {
    ensure(cleared.id() == live.id(), "a proposal is sealed with its own proof");
    ensure(remeasure(*live.push, target.ledger(), objects, *limits_).has_value(),
           "a follower measures as it did in its trial");
    const auto* parked = std::get_if<state::Parked>(&live.state());
    move(cycle, live, state::Sealed{parked != nullptr ? std::optional(*parked) : std::nullopt});
    return target.seal(cleared, *live.push, objects);
}

void Lifecycle::unseal(Cycle& cycle, ProposalId id) {
    LiveProposal& live = table_.at(id);
    const auto& parked = std::get<state::Sealed>(live.state()).parked_before;
    // A follower was measured against its leader's landing, which is now not to be.
    if (!parked && live.push) {
        live.push->proposal.reset();
    }
    move(cycle, live, parked ? ProposalState(*parked) : state::Arrived{});
}

void Lifecycle::land(Cycle& cycle, Landing landing) {
    LiveProposal& live = table_.at(landing.proposal);
    push_of(cycle, live);
    for (Stage* stage : *stages_) {
        stage->on_landed(cycle, live, landing);
    }
    live.outcome.commits = std::move(landing.commits);
    live.outcome.remarks = std::move(landing.remarks);
    LiveProposal landed = end(cycle, live, std::nullopt);
    for (Waiter& waiter : landed.waiters) {
        // Two agents that make the same edit in the same second make the same commit, and only one edit has landed.
        const bool is_own = waiter.pusher.id == landed.outcome.pusher.id;
        answer(waiter, is_own ? landed.outcome : landed_by_another(waiter, cycle));
    }
    for (const ProposalId follower : table_.followers_of(landed.id())) {
        stop_following(cycle, table_.at(follower));
    }
}

void Lifecycle::send_back(Cycle& cycle, ProposalId id, Refusal refusal) {
    LiveProposal& live = table_.at(id);
    for (Stage* stage : *stages_) {
        stage->on_returned(cycle, live, refusal);
    }
    keep_work_of(cycle, live);
    LiveProposal returned = end(cycle, live, refusal);
    if (refusal.code == Code::withdrawn) {
        remember_withdrawal(cycle.ledger(), returned.outcome);
    }
    for (Waiter& waiter : returned.waiters) {
        answer(waiter, returned.outcome);
    }
    release_partial_followers(cycle, returned);
    refusal.message = fmt::format("it builds on proposal {}, which was returned: {}", to_string(id), refusal.message);
    for (const ProposalId follower : table_.followers_of(id)) {
        send_back(cycle, follower, refusal);
    }
}

void Lifecycle::keep_work_of(Cycle& cycle, LiveProposal& live) const {
    try {
        const PreparedPush& push = push_of(cycle, live);
        if (push.submission.order || push.objects.size_bytes() > returned_bytes_max) {
            return;
        }
        Submission whole = push.submission;
        // The kept originals that it builds on expire sooner.
        whole.objects = whole.kept_since >= whole.arrived ? push.objects.all()
                                                          : gather(PushObjects(push, cycle.objects(), cycle.ledger()),
                                                                   cycle.objects(), {&whole.head, 1}, *limits_)
                                                                .value_or(ObjectSet{})
                                                                .all();
        keep_returned_work(cycle.ledger(), live.id(), whole, cycle.time());
    } catch (const Fault& fault) {
        cycle.context().log_fault(fmt::format("keeping returned work: {}", fault.what()));
    }
}

LiveProposal Lifecycle::end(Cycle& cycle, LiveProposal& live, std::optional<Refusal> refusal) {
    const bool has_landed = !refusal;
    move(cycle, live, has_landed ? ProposalState(state::Landed{}) : state::Returned{});
    live.outcome.review.awaits = Review::Awaits::nobody;
    set_status(live.outcome, has_landed ? Status::landed : Status::returned, std::move(refusal), cycle);
    Ledger& ledger = cycle.ledger();
    ledger.put_outcome(live.outcome);
    if (live.stored) {
        ledger.erase(Table::live, key_of(live.id()));
        ledger.erase(Table::submissions, key_of(live.id()));
    }
    return table_.take(live.id());
}

PreparedPush& Lifecycle::push_of(Cycle& cycle, LiveProposal& live) {
    if (!live.push) {
        live.push = std::make_unique<PreparedPush>(
            cycle.ledger().get<Submission>(Table::submissions, key_of(live.id())).value());
    }
    return *live.push;
}

void Lifecycle::store_marked(Cycle& cycle) {
    for (const ProposalId id : std::exchange(to_store_, {})) {
        if (LiveProposal* live = table_.find(id)) {
            store(cycle, *live);
        }
    }
}

void Lifecycle::store(Cycle& cycle, LiveProposal& live) {
    Ledger& ledger = cycle.ledger();
    ledger.put_outcome(live.outcome);
    ledger.put(Table::live, key_of(live.id()), live);
    if (live.push) {
        Submission whole = live.push->submission;
        whole.objects = live.push->objects.all();
        ledger.put(Table::submissions, key_of(live.id()), whole);
    }
    live.stored = true;
    if (live.is<state::Held>()) {
        live.push.reset();
    }
    // After a restart a follower must still have its leader to wait for.
    if (LiveProposal* leader = table_.find(live.follows); leader != nullptr && !leader->stored) {
        store(cycle, *leader);
    }
}

void Lifecycle::dismiss_waiters(LiveProposal& live, Refusal why) {
    Outcome outcome = live.outcome;
    outcome.refusal = std::move(why);
    for (Waiter& waiter : std::exchange(live.waiters, {})) {
        answer(waiter, outcome);
    }
}

Outcome Lifecycle::landed_by_another(const Waiter& waiter, Cycle& cycle) {
    const Ledger& ledger = cycle.ledger();
    return waiter.returned(
        ledger.head, cycle.time(),
        already_landed(waiter.head, "has already landed, from another pusher,", ledger.receipt(waiter.head).value()));
}

}  // namespace ft
