#include "lanes/writer/writer.hpp"

#include <ranges>

#include "lanes/land/protected_branches.hpp"
#include "lanes/ledger/trunk_index.hpp"
#include "lanes/writer/cycle_steps.hpp"

namespace ft {
namespace {

Context reading_through(const UnsyncedRecords& unsynced, Context context) {
    context.state = &unsynced;
    context.objects = &unsynced;
    context.refs = &unsynced;
    return context;
}

}  // namespace

Writer::Writer(Context context)
    : unsynced_(*context.state, *context.objects, *context.refs),
      context_(reading_through(unsynced_, std::move(context))),
      head_(Ledger::load_head(*context_.state)),
      repository_(context_, head_),
      branches_(context_, head_, repository_) {}

std::map<ProposalId, const LiveProposal*> Writer::proposals() const {
    std::map<ProposalId, const LiveProposal*> all;
    for (const auto& [name, loaded] : branches_.all()) {
        for (const auto& [id, live] : loaded.branch.lifecycle.table().all()) {
            all.emplace_hint(all.end(), id, &live);
        }
    }
    return all;
}

const LiveProposal* Writer::find_proposal(ProposalId id) const {
    for (const auto& [name, loaded] : branches_.all()) {
        const auto& live = loaded.branch.lifecycle.table().all();
        if (const auto found = live.find(id); found != live.end()) {
            return &found->second;
        }
    }
    return nullptr;
}

std::string Writer::branch_of(ProposalId id) const {
    const LiveProposal* live = find_proposal(id);
    return live != nullptr ? live->outcome.branch : "";
}

void Writer::submit(std::unique_ptr<PreparedPush> push, Reply reply, Progress progress) {
    Waiter waiter{std::move(reply), push->submission.pusher, push->submission.head, std::move(progress),
                  push->submission.branch};
    if (LoadedBranch* loaded = branches_.find(push->submission.branch)) {
        loaded->arrivals.push_back({std::move(push), std::move(waiter)});
        return;
    }
    // The cycle that has closed the branch may still be in flight, so the answer goes with a later one.
    Outcome outcome =
        waiter.returned({}, context_.clock->now(), takes_no_proposals(push->submission.branch, context_.trunk));
    outcome.branch = push->submission.branch;
    run([](Cycle& /*cycle*/, Branch& /*branch*/) { return Result<void>{}; },
        [reply = std::move(waiter.reply), outcome](const Result<void>& /*committed*/) { reply(outcome); });
}

void Writer::withdraw(ProposalId id, const Pusher& by, Reply reply) {
    const LiveProposal* live = find_proposal(id);
    const Waiter waiter{std::move(reply), by, live != nullptr ? live->outcome.head : Oid{}, {}, branch_of(id)};
    branches_.find(waiter.branch)->withdrawals.push_back({id, waiter});
}

void Writer::run(WriterCommand command, Done done, const std::string& branch) {
    if (LoadedBranch* loaded = branches_.find(branch)) {
        loaded->commands.push_back({std::move(command), std::move(done)});
    } else if (done) {
        done(no_such_branch(branch));
    }
}

void Writer::on_run_finished(RunId id, RunResult result) {
    const auto found = repository_.runs.under_way().find(id);
    run(
        [id, result = std::move(result)](Cycle& cycle, Branch& branch) mutable {
            branch.finish_run(cycle, id, std::move(result));
            return Result<void>{};
        },
        {}, found != repository_.runs.under_way().end() ? found->second.branch : "");
}

void Writer::on_upstream_operation_ended(std::optional<UpstreamReport> report) {
    OperationSlot& slot = repository_.upstream_operation;
    // No other branch may start an operation before this one's has heard the report.
    slot.is_under_way = slot.has_ended = report && branches_.find(slot.last.branch) != nullptr;
    if (slot.has_ended) {
        run(
            [&slot, told = std::move(*report)](Cycle& cycle, Branch& branch) {
                slot.is_under_way = slot.has_ended = false;
                branch.upstream.on_report(cycle, told);
                return Result<void>{};
            },
            {}, slot.last.branch);
    }
}

void Writer::sweep() {
    for (auto& [name, loaded] : branches_.all()) {
        loaded.branch.lifecycle.request_sweep();
    }
}

bool Writer::has_callers() const {
    return repository_.intents.has_calls() ||
           std::ranges::any_of(branches_.all() | std::views::values, &LoadedBranch::has_callers);
}

bool Writer::has_work() const {
    return has_callers() || next_due().value_or(Time::max()) <= context_.clock->now();
}

std::optional<Time> Writer::next_due() const {
    std::optional<Time> due;
    for (const auto& [name, loaded] : branches_.all()) {
        due = stalled_ ? std::nullopt : earliest(due, branches_.next_due(loaded));
    }
    return due;
}

DraftedCycle Writer::draft_cycle() {
    DraftedCycle drafted;
    try {
        LoadedBranch& loaded = branches_.take_turn();
        Cycle cycle(loaded.context, head_.on(loaded.head));
        const bool has_ended = draft_for(loaded, cycle);
        drafted.record = std::make_shared<const Record>(cycle.finish());
        unsynced_.add(*drafted.record);
        take_head(loaded, cycle.ledger().head);
        drafted.head = head_;
        take_answers_and_effects(loaded, drafted);
        if (has_ended) {
            branches_.all().erase(cycle.start().branch);
        }
        branches_.unload_idle();
    } catch (const std::exception& failure) {
        context_.log_fault(failure.what());
        drafted.record =
            fail(ErrorKind::internal, failure.what(), "push again; if it keeps failing, tell the operator");
    }
    stalled_ = !drafted.record;
    return drafted;
}

bool Writer::draft_for(LoadedBranch& loaded, Cycle& cycle) {
    loaded.is_woken = false;
    Branch& branch = loaded.branch;
    repository_.runs.take_back_old_offers(cycle);
    if (loaded.head.is_trunk()) {
        const bool had_commands = !loaded.commands.empty();
        take_in(loaded, cycle);
        run_cycle_steps(cycle, branch, *context_.limits);
        serve_intents(cycle);
        follow_trunk(cycle, had_commands);
        return false;
    }
    branch.upstream.follow_trunks_settings(cycle);
    take_in(loaded, cycle);
    const bool is_unprotected = is_to_be_closed(loaded.head.branch, cycle.policy());
    const bool has_ended = is_unprotected && wind_up(cycle, branch);
    if (!has_ended) {
        run_cycle_steps(cycle, branch, *context_.limits);
    }
    // An intent that has opened may have a taker waiting.
    branches_.trunk().is_woken |= repository_.intents.write(cycle);
    loaded.is_woken = is_unprotected && cycle.has_moved_trunk();
    cycle.ledger().head.is_busy = is_unprotected || branches_.is_busy(loaded, cycle);
    return has_ended;
}

void Writer::take_in(LoadedBranch& loaded, Cycle& cycle) {
    Branch& branch = loaded.branch;
    for (Arrival& arrival : loaded.arrivals) {
        if (branch.admission.admit(cycle, arrival)) {
            branch.publisher().hurry();
        }
    }
    loaded.arrivals.clear();
    for (LoadedBranch::Withdrawal& withdrawal : loaded.withdrawals) {
        branch.admission.withdraw(cycle, withdrawal.id, withdrawal.waiter);
    }
    loaded.withdrawals.clear();
    for (LoadedBranch::Command& pending : loaded.commands) {
        pending.result = pending.command(cycle, branch);
    }
}

void Writer::serve_intents(Cycle& cycle) {
    IntentService& intents = repository_.intents;
    std::set<std::pair<IntentId, std::string>> proposed;
    if (intents.next_due().value_or(Time::max()) <= cycle.time()) {
        for (const auto& [id, live] : proposals()) {
            proposed.emplace(parse_intent_id(live->intent), live->outcome.pusher.user);
            // A pusher who waits for the server is not silent, however long that takes.
            if (live->outcome.status == Status::queued) {
                intents.renew_leases(live->outcome.pusher, cycle.time());
            }
        }
    }
    intents.work(cycle, branches_.trunk().branch.lifecycle.is_closing(),
                 [&](const Intent& intent) { return proposed.contains({intent.id, intent.holder.user}); });
}

void Writer::follow_trunk(Cycle& cycle, bool had_commands) {
    const bool has_new_policy = followed_policy_ != cycle.shared_policy();
    if (has_new_policy) {
        followed_policy_ = cycle.shared_policy();
        open_protected_branches(cycle);
        for (const BranchHead& branch : cycle.ledger().branch_heads()) {
            if (is_to_be_closed(branch.branch, *followed_policy_)) {
                branches_.find(branch.branch)->is_woken = true;
            }
        }
    }
    // A command may have changed the pause or the upstream, and an event may have ended a rival.
    const bool has_events = cycle.ledger().head.events != cycle.start().events;
    for (auto& [name, loaded] : branches_.all()) {
        const bool has_contests = !loaded.branch.contests.contests().all().empty();
        loaded.is_woken |= loaded.head.is_busy && (has_new_policy || had_commands || (has_events && has_contests));
    }
}

void Writer::take_head(LoadedBranch& loaded, const Head& head) {
    loaded.head = head;
    loaded.used = context_.clock->now();
    head_ = head.on(head.trunk());
}

void Writer::take_answers_and_effects(LoadedBranch& loaded, DraftedCycle& drafted) {
    Branch& branch = loaded.branch;
    repository_.runs.take_effects(drafted.effects);
    std::ranges::for_each(branch.stages, [&](Stage* stage) { stage->take_effects(drafted.effects); });
    branch.publisher().take_effects(drafted.effects);
    drafted.verdicts = branch.lifecycle.take_answers();
    drafted.other_answers = repository_.intents.take_answers();
    for (LoadedBranch::Command& pending : std::exchange(loaded.commands, {})) {
        if (pending.done) {
            drafted.other_answers.emplace_back(
                [done = std::move(pending.done), result = pending.result](const Result<void>& committed) {
                    done(committed ? result : committed);
                });
        }
    }
}

void Writer::on_committed() {
    unsynced_.drop_oldest();
    if (unsynced_.empty()) {
        repository_.intents.on_all_committed();
    }
}

}  // namespace ft
