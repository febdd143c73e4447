#include "lanes/writer/cycle_steps.hpp"

#include "lanes/land/protected_branches.hpp"

namespace ft {
namespace {

void step_stages(void (Stage::*step)(Cycle&), Cycle& cycle, const Branch& branch) {
    for (Stage* stage : branch.stages) {
        (stage->*step)(cycle);
    }
}

void return_revoked(Cycle& cycle, Branch& branch) {
    ProposalTable& table = branch.lifecycle.table();
    for (const ProposalId id : table.ids_where([](const LiveProposal& live) { return !live.is<state::Sealed>(); })) {
        const LiveProposal* live = table.find(id);
        if (auto allowed = live != nullptr ? branch.pipeline.check_access(live->outcome.pusher) : Refusable<void>{};
            !allowed) {
            branch.lifecycle.send_back(cycle, id, std::move(allowed.error()));
        }
    }
}

void decide_queued(Cycle& cycle, Branch& branch, const Limits& limits) {
    ProposalTable& table = branch.lifecycle.table();
    for (const Batch& batch : table.plan_cycle(limits.cycle_proposals_max)) {
        for (const ProposalId id : batch.proposals) {
            // An earlier verdict may have ended or moved it.
            if (LiveProposal* live = table.find(id); live != nullptr && live->is<state::Queued>() && !cycle.full()) {
                branch.pipeline.decide(cycle, *live, branch.publisher());
            }
        }
    }
    for (Stage* stage : branch.stages) {
        while (LiveProposal* live = cycle.full() ? nullptr : table.find(stage->next_to_decide(cycle))) {
            branch.pipeline.decide(cycle, *live, branch.publisher());
        }
    }
}

/// A stored proposal stays queued, and any other is to be pushed again.
void stop_waiting(Cycle& cycle, Lifecycle& lifecycle, ProposalId id) {
    const Refusal stopping = Refusal::of(Code::busy, "the server is stopping", "push again when it is back");
    LiveProposal* live = lifecycle.table().find(id);
    if (live != nullptr && !live->stored) {
        lifecycle.send_back(cycle, id, stopping);
    } else if (live != nullptr) {
        lifecycle.dismiss_waiters(*live, stopping);
        for (const ProposalId follower : lifecycle.table().followers_of(id)) {
            stop_waiting(cycle, lifecycle, follower);
        }
    }
}

void stop_all_waiting(Cycle& cycle, Branch& branch) {
    // A push that is under way is given the time to end.
    const bool is_sending = branch.publisher().is_sending();
    const auto waits_long = [&](const LiveProposal& live) {
        return live.is<state::Parked, state::Retrying, state::Ready>() || (live.is<state::Sealed>() && !is_sending);
    };
    for (const ProposalId id : branch.lifecycle.table().ids_where(waits_long)) {
        stop_waiting(cycle, branch.lifecycle, id);
    }
}

}  // namespace

void run_cycle_steps(Cycle& cycle, Branch& branch, const Limits& limits) {
    if (branch.lifecycle.take_sweep()) {
        return_revoked(cycle, branch);
        step_stages(&Stage::sweep, cycle, branch);
    }
    branch.publisher().begin_cycle(cycle);
    step_stages(&Stage::begin_cycle, cycle, branch);
    branch.admission.queue_arrived(cycle);
    decide_queued(cycle, branch, limits);
    step_stages(&Stage::after_landings, cycle, branch);
    branch.publisher().end_cycle(cycle);
    step_stages(&Stage::end_cycle, cycle, branch);
    branch.lifecycle.store_marked(cycle);
    if (branch.lifecycle.is_closing()) {
        stop_all_waiting(cycle, branch);
    }
}

bool wind_up(Cycle& cycle, Branch& branch) {
    Ledger& ledger = cycle.ledger();
    ProposalTable& table = branch.lifecycle.table();
    for (const ProposalId id : table.ids_where([](const LiveProposal& live) { return !live.is<state::Sealed>(); })) {
        if (table.find(id) != nullptr) {
            branch.lifecycle.send_back(cycle, id, takes_no_proposals(ledger.head.branch, cycle.context().trunk));
        }
    }

    if (!table.all().empty() || branch.upstream.outbox().has_own_operation() || cycle.has_moved_trunk()) {
        return false;
    }
    Runs& runs = branch.repository.runs;
    for (const auto& [id, run] : std::map(runs.under_way())) {
        if (run.branch == ledger.head.branch) {
            runs.cancel(cycle, id);
        }
    }
    IntentEditor intents = branch.repository.intents.editor(cycle);
    for (const Intent::State state : {Intent::State::open, Intent::State::taken, Intent::State::blocked}) {
        for (const IntentId id : std::set(intents.table().in_state(state))) {
            if (intents.table().find(id)->spec.branch == ledger.head.branch) {
                intents.escalate(id, ledger.head.branch + " is no longer protected, so nothing can land there");
            }
        }
    }
    cycle.close_branch();
    return true;
}

std::optional<Time> next_cycle_due(const Branch& branch, const Ledger& ledger) {
    const Lifecycle& lifecycle = branch.lifecycle;
    const ProposalTable& table = lifecycle.table();
    if (lifecycle.needs_sweep() || !table.arrived().empty() || table.has_queued()) {
        return Time{};
    }
    std::optional<Time> due = branch.publisher().next_due(ledger);
    if (!table.retrying().empty() && !lifecycle.is_closing()) {
        due = earliest(due, table.retrying().begin()->first);
    }
    for (const Stage* stage : branch.stages) {
        due = earliest(due, stage->next_due());
    }
    return due;
}

}  // namespace ft
