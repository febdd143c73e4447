#include "lanes/writer.hpp"

#include <fmt/core.h>

#include "lanes/ledger/gather.hpp"
#include "lanes/ledger/trunk_index.hpp"
#include "lanes/repeats.hpp"

namespace ft {
namespace {

Outcome outcome_for(const Waiter& waiter, const Head& head, Time time) {
    return {.status = Status::queued, .trunk = head.tip, .head = waiter.head, .pusher = waiter.pusher, .time = time};
}

Outcome returned(Outcome outcome, Refusal refusal) {
    outcome.status = Status::returned;
    outcome.refusal = std::move(refusal);
    return outcome;
}

Outcome landed_by_another(const Waiter& waiter, const Ledger& ledger, Time time) {
    return returned(
        outcome_for(waiter, ledger.head, time),
        already_landed(waiter.head, "has already landed, from another pusher,", ledger.receipt(waiter.head).value()));
}

Refusal revoked() {
    return Refusal::of(Code::forbidden, "the token or key that pushed this has been revoked",
                       "push it again with another");
}

Refusal held_behind(ProposalId leader) {
    return Refusal::of(Code::held, fmt::format("it builds on proposal {}, which is held", to_string(leader)),
                       "it goes on when that one lands; to land other work now, commit it on trunk instead");
}

Refusal returned_behind(ProposalId leader, Refusal refusal) {
    refusal.message =
        fmt::format("it builds on proposal {}, which was returned: {}", to_string(leader), refusal.message);
    return refusal;
}

/// Runs `work` on one proposal. Data that it cannot read returns that proposal and spares the rest of the cycle.
template <typename Work>
auto guarded(const Work& work) -> decltype(work()) {
    try {
        return work();
    } catch (const Fault& fault) {
        return refuse(Code::invalid_object, fmt::format("the proposal cannot be read: {}", fault.what()),
                      "git ft sync, or fetch and rebase, then push again");
    }
}

}  // namespace

Writer::Writer(Context context) : context_(std::move(context)) {
    restore();
}

void Writer::restore() {
    head_ = Ledger::load_head(*context_.state);
    live_ = {};
    lanes_ = {};
    released_.clear();
    to_store_.clear();
    Ledger(*context_.state, head_).scan(Table::live, {}, [&](std::string_view /*key*/, std::string_view value) {
        Live& live = live_.add(codec::decode<Live>(value));
        live.stored = true;
        if (live.outcome.status == Status::queued && live.follows == ProposalId::none) {
            released_.insert(released_.begin(), live.id());
        }
        return true;
    });
    sweep_ = !live_.all().empty();
}

void Writer::submit(std::unique_ptr<Ticket> ticket, Reply reply) {
    Waiter waiter{std::move(reply), ticket->submission.pusher, ticket->submission.head};
    arrivals_.push_back({std::move(ticket), std::move(waiter)});
}

void Writer::withdraw(ProposalId id, const Pusher& by, Reply reply) {
    const Live* live = live_.find(id);
    withdrawals_.push_back({id, {std::move(reply), by, live != nullptr ? live->outcome.head : Oid{}}});
}

bool Writer::has_work() const {
    return !arrivals_.empty() || !withdrawals_.empty() ||
           (!stalled_ && (sweep_ || !released_.empty() || !lanes_.empty()));
}

std::vector<Answer> Writer::run_cycle() {
    Result<void> committed;
    try {
        Cycle cycle(context_, head_);
        fill(cycle);
        if (Record record = cycle.finish(); !record.rows.empty()) {
            committed = context_.journal->commit(std::move(record));
        }
        head_ = committed ? cycle.ledger().head : head_;
    } catch (const std::exception& failure) {
        committed = fail(ErrorKind::internal, failure.what(), "push again; if it keeps failing, tell the operator");
    }
    stalled_ = !committed;
    if (!committed) {
        return answer_failure(committed.error());
    }
    std::vector<Answer> answers;
    for (auto& [waiter, outcome] : std::exchange(answers_, {})) {
        answers.push_back({std::move(waiter.reply), std::move(outcome)});
    }
    return answers;
}

void Writer::fill(Cycle& cycle) {
    for (Arrival& arrival : arrivals_) {
        admit(cycle, arrival);
    }
    arrivals_.clear();
    for (Withdrawal& withdrawal : withdrawals_) {
        withdraw_now(cycle, withdrawal);
    }
    withdrawals_.clear();
    for (auto next = live_.all().begin(); sweep_ && next != live_.all().end();) {
        const ProposalId id = next->first;
        if (!context_.screen->still_allowed(next->second.outcome.pusher)) {
            settle(cycle, id, Status::returned, revoked());
        }
        next = live_.all().upper_bound(id);
    }
    sweep_ = false;
    for (const ProposalId id : std::exchange(released_, {})) {
        if (live_.find(id) != nullptr) {
            enter(cycle, live_.take(id));
        }
    }
    for (const Batch& batch : lanes_.plan(context_.limits->cycle_proposals_max)) {
        for (const ProposalId id : batch.proposals) {
            if (Live* live = live_.find(id); live != nullptr && !cycle.full()) {
                decide(cycle, *live);
            }
        }
    }
    for (const ProposalId id : std::exchange(to_store_, {})) {
        if (Live* live = live_.find(id)) {
            store(cycle, *live);
        }
    }
}

void Writer::admit(Cycle& cycle, Arrival& arrival) {
    if (answer_repeat(cycle, arrival)) {
        return;
    }
    const Submission& submission = arrival.ticket->submission;
    Live* replaced = submission.topic.empty() ? nullptr : live_.on_topic(submission.pusher, submission.topic);
    if (Live* twin = live_.containing(submission.head);
        twin != nullptr && (twin != replaced || twin->outcome.head == submission.head)) {
        join(cycle, *twin, arrival);
        return;
    }
    Outcome outcome = outcome_for(arrival.waiter, head_, cycle.time());
    const Limits& limits = *context_.limits;
    if (replaced == nullptr && (live_.all().size() >= limits.queue_depth_max ||
                                live_.count_for(submission.pusher.user) >= limits.user_queue_depth_max)) {
        answer(arrival.waiter,
               returned(outcome,
                        Refusal::of(Code::busy,
                                    "too many proposals are queued or held (queue_depth_max, user_queue_depth_max)",
                                    "push again in a second, or withdraw proposals that are held")));
        return;
    }
    outcome.proposal = ProposalId{++cycle.ledger().head.proposals};
    outcome.topic = submission.topic;
    if (replaced != nullptr) {
        settle(cycle, replaced->id(), Status::returned,
               Refusal::of(Code::withdrawn,
                           fmt::format("proposal {} replaced it on the same topic", to_string(outcome.proposal)),
                           "follow that proposal instead"));
    }
    Live live{.outcome = outcome};
    // One that cannot even be measured is refused at once, whether or not its push would wait.
    if (submission.options.wait || !arrival.ticket->proposal) {
        live.waiters.push_back(std::move(arrival.waiter));
    } else {
        answer(arrival.waiter, outcome);
        to_store_.push_back(outcome.proposal);
    }
    live.ticket = std::move(arrival.ticket);
    enter(cycle, std::move(live));
}

/// Answers a push whose head has itself landed.
bool Writer::answer_repeat(Cycle& cycle, Arrival& arrival) {
    const Ticket& ticket = *arrival.ticket;
    const Submission& submission = ticket.submission;
    const auto receipt = cycle.ledger().receipt(submission.head);
    if (!receipt) {
        return false;
    }
    if (receipt->pusher == submission.pusher.id) {
        Outcome outcome = cycle.ledger().outcome(receipt->proposal).value();
        if (submission.options.reland) {
            outcome.remarks.emplace_back(
                "nothing was landed again: this is the answer to your earlier push of the same commit");
        }
        answer(arrival.waiter, outcome);
        return true;
    }
    if (!submission.options.reland) {
        answer(arrival.waiter, landed_by_another(arrival.waiter, cycle.ledger(), cycle.time()));
    }
    return !submission.options.reland;
}

void Writer::join(Cycle& cycle, Live& live, Arrival& arrival) {
    const Options& options = arrival.ticket->submission.options;
    // A read is never dropped: those that the proposal's own pusher adds now count too.
    const bool is_own = live.outcome.pusher.id == arrival.waiter.pusher.id;
    if (is_own && (!options.reads.empty() || !options.merge)) {
        Ticket& ticket = ticket_of(cycle, live);
        ticket.submission.options.merge = ticket.submission.options.merge && options.merge;
        std::vector<Read>& reads = ticket.submission.options.reads;
        std::ranges::copy(options.reads, std::back_inserter(reads));
        std::ranges::sort(reads);
        reads.erase(std::ranges::unique(reads).begin(), reads.end());
        ticket.proposal.reset();
        to_store_.push_back(live.id());
    }
    // Another pusher waits in any case, since the proposal's own verdict may not be the one for it.
    if ((options.wait || !is_own) && live.outcome.status == Status::queued) {
        live.waiters.push_back(std::move(arrival.waiter));
        return;
    }
    answer(arrival.waiter, live.outcome);
    if (!live.stored) {
        to_store_.push_back(live.id());
    }
}

/// Measures a proposal, and puts it in its lane or behind the live proposal that it builds on.
void Writer::enter(Cycle& cycle, Live entering) {
    Ticket& ticket = ticket_of(cycle, entering);
    const auto measured = guarded([&] {
        return remeasure(ticket, cycle.ledger(), TicketObjects(ticket, cycle.objects(), cycle.ledger()),
                         *context_.limits);
    });
    entering.outcome.status = Status::queued;
    entering.outcome.refusal.reset();
    entering.follows = ProposalId::none;
    entering.commits = measured ? ticket.proposal->commits : std::vector<Oid>{};
    // One that has only the first commits of a held proposal may have dropped the cause, and is screened on its own.
    for (auto commit = entering.commits.rbegin(); commit != entering.commits.rend(); ++commit) {
        if (const Live* leader = live_.containing(*commit);
            leader != nullptr && leader->id() < entering.id() &&
            (leader->outcome.status != Status::held || leader->outcome.head == *commit)) {
            entering.follows = leader->id();
            break;
        }
    }
    Live& live = live_.add(std::move(entering));
    if (live.stored) {
        to_store_.push_back(live.id());
    }
    if (!measured) {
        settle(cycle, live.id(), Status::returned, measured.error());
    } else if (live.follows == ProposalId::none) {
        ticket.lane = ticket.lane.empty() ? choose_lane(*ticket.proposal, cycle.policy()) : ticket.lane;
        lanes_.add({live.id(), ticket.lane, ticket.submission.arrived, ticket.submission.options.priority,
                    Footprint::of(*ticket.proposal)});
    } else if (live_.find(live.follows)->outcome.status == Status::held) {
        hold(cycle, live, held_behind(live.follows));
    }
}

void Writer::decide(Cycle& cycle, Live& live) {
    lanes_.remove(live.id());
    Ticket& ticket = *live.ticket;
    const TicketObjects objects(ticket, cycle.objects(), cycle.ledger());
    auto accepted = context_.screen->still_allowed(live.outcome.pusher)
                        ? guarded([&] { return cycle.decide(ticket, objects); })
                        : std::unexpected(revoked());
    if (accepted) {
        live.outcome.commits = cycle.land(ticket, live.id(), *accepted, objects);
        live.outcome.remarks = std::move(accepted->remarks);
        settle(cycle, live.id(), Status::landed, std::nullopt);
    } else if (accepted.error().code == Code::held) {
        hold(cycle, live, std::move(accepted.error()));
    } else {
        settle(cycle, live.id(), Status::returned, std::move(accepted.error()));
    }
}

void Writer::hold(Cycle& cycle, Live& live, Refusal refusal) {
    // It may wait for longer than the originals that it builds on are kept, so it takes its own copy of them.
    Ticket& ticket = ticket_of(cycle, live);
    auto whole = gather(TicketObjects(ticket, cycle.objects(), cycle.ledger()), cycle.objects(),
                        {&ticket.submission.head, 1}, *context_.limits);
    if (!whole) {
        settle(cycle, live.id(), Status::returned,
               Refusal::of(Code::too_large, "it cannot be held: " + whole.error().message,
                           "git ft sync, then push again"));
        return;
    }
    ticket.objects = std::move(*whole);
    ticket.submission.kept_since = Time::max();
    live.outcome.status = Status::held;
    live.outcome.trunk = cycle.ledger().head.tip;
    live.outcome.refusal = std::move(refusal);
    to_store_.push_back(live.id());
    for (Waiter& waiter : std::exchange(live.waiters, {})) {
        answer(waiter, live.outcome);
    }
    for (const ProposalId follower : live_.followers_of(live.id())) {
        hold(cycle, *live_.find(follower), held_behind(live.id()));
    }
}

/// Ends a proposal's life, and passes the news to those that follow it.
void Writer::settle(Cycle& cycle, ProposalId id, Status status, std::optional<Refusal> refusal) {
    Ledger& ledger = cycle.ledger();
    lanes_.remove(id);
    Live live = live_.take(id);
    live.outcome.status = status;
    live.outcome.trunk = ledger.head.tip;
    live.outcome.time = cycle.time();
    live.outcome.refusal = std::move(refusal);
    ledger.put_outcome(live.outcome);
    if (live.stored) {
        ledger.erase(Table::live, key_of(id));
        ledger.erase(Table::submissions, key_of(id));
    }
    for (Waiter& waiter : live.waiters) {
        // Two agents that make the same edit in the same second make the same commit, and only one edit has landed.
        const bool is_twin = status == Status::landed && waiter.pusher.id != live.outcome.pusher.id;
        answer(waiter, is_twin ? landed_by_another(waiter, ledger, cycle.time()) : live.outcome);
    }
    for (const ProposalId follower : live_.followers_of(id)) {
        if (status != Status::landed) {
            settle(cycle, follower, Status::returned, returned_behind(id, *live.outcome.refusal));
            continue;
        }
        Live released = live_.take(follower);
        released.follows = ProposalId::none;
        released.outcome.status = Status::queued;
        released.outcome.refusal.reset();
        if (live_.add(std::move(released)).stored) {
            to_store_.push_back(follower);
        }
        released_.push_back(follower);
    }
}

void Writer::withdraw_now(Cycle& cycle, Withdrawal& withdrawal) {
    if (live_.find(withdrawal.id) != nullptr) {
        settle(cycle, withdrawal.id, Status::returned,
               Refusal::of(Code::withdrawn, withdrawal.waiter.pusher.user + " withdrew it",
                           "push it again to propose it anew"));
    }
    answer(withdrawal.waiter, cycle.ledger().outcome(withdrawal.id).value_or(Outcome{}));
}

void Writer::store(Cycle& cycle, Live& live) {
    Ledger& ledger = cycle.ledger();
    ledger.put_outcome(live.outcome);
    ledger.put(Table::live, key_of(live.id()), live);
    if (live.ticket) {
        Submission whole = live.ticket->submission;
        whole.objects = live.ticket->objects.all();
        ledger.put(Table::submissions, key_of(live.id()), whole);
    }
    live.stored = true;
    if (live.outcome.status == Status::held) {
        live.ticket.reset();
    }
    // After a restart it must still have its leader to wait for.
    if (Live* leader = live_.find(live.follows); leader != nullptr && !leader->stored) {
        store(cycle, *leader);
    }
}

Ticket& Writer::ticket_of(Cycle& cycle, Live& live) {
    if (!live.ticket) {
        live.ticket =
            std::make_unique<Ticket>(cycle.ledger().get<Submission>(Table::submissions, key_of(live.id())).value());
    }
    return *live.ticket;
}

std::vector<NewObject> Writer::stored_objects(ProposalId id) const {
    return Ledger(*context_.state, head_).get<Submission>(Table::submissions, key_of(id)).value().objects;
}

void Writer::answer(Waiter& waiter, const Outcome& outcome) {
    answers_.emplace_back(std::exchange(waiter, {}), outcome);
}

/// Forgets the cycle, and tells everyone who waits what is true without it.
std::vector<Answer> Writer::answer_failure(const Error& error) {
    std::vector<Waiter> waiters;
    for (auto& answered : std::exchange(answers_, {})) {
        waiters.push_back(std::move(answered.first));
    }
    for (Arrival& arrival : std::exchange(arrivals_, {})) {
        waiters.push_back(std::move(arrival.waiter));
    }
    for (Withdrawal& withdrawal : std::exchange(withdrawals_, {})) {
        waiters.push_back(std::move(withdrawal.waiter));
    }
    for (auto& [id, live] : live_.all()) {
        std::ranges::move(live.waiters, std::back_inserter(waiters));
    }
    std::erase_if(waiters, [](const Waiter& waiter) { return !waiter.reply; });
    restore();

    const Ledger ledger(*context_.state, head_);
    std::vector<Answer> answers;
    for (Waiter& waiter : waiters) {
        Outcome outcome = returned(outcome_for(waiter, head_, context_.clock->now()),
                                   Refusal::of(Code::busy, error.message, error.hint));
        if (const auto receipt = ledger.receipt(waiter.head); receipt && receipt->pusher == waiter.pusher.id) {
            outcome = ledger.outcome(receipt->proposal).value_or(outcome);
        } else if (const Live* live = live_.containing(waiter.head)) {
            outcome.status = live->outcome.status;
            outcome.proposal = live->id();
        } else if (error.kind == ErrorKind::uncertain || unsettled_.contains(waiter.head)) {
            // It may yet land, so it must not be called returned, now or when it is pushed again.
            unsettled_.insert(waiter.head);
            outcome.status = Status::queued;
        }
        answers.push_back({std::move(waiter.reply), std::move(outcome)});
    }
    return answers;
}

Result<void> Writer::set_trunk(const Oid& tip, std::vector<RefMove> moves, const Objects& objects) {
    Ledger ledger(*context_.state, head_);
    // An attempt that failed may have left rows behind, so the epoch comes from the clock and is not used twice.
    const auto now = static_cast<std::uint64_t>(context_.clock->now().time_since_epoch().count());
    ledger.head.epoch = std::max(head_.epoch + 1, now);
    if (auto indexed = index_trunk(ledger, objects, tip, *context_.journal); !indexed) {
        return indexed;
    }
    ledger.put(Table::head, {}, ledger.head);
    if (auto committed = context_.journal->commit({std::move(moves), ledger.take_rows()}); !committed) {
        return committed;
    }
    head_ = ledger.head;
    stalled_ = false;
    // Rows that stay behind cost only space, and the next call clears them.
    std::ignore = erase_old_indexes(ledger, *context_.journal);
    return {};
}

}  // namespace ft
