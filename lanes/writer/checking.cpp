// How the writer works the gate and the certifier, and what waits for a pause or a brake.

#include "lanes/review/orders.hpp"
#include "lanes/writer.hpp"
#include "lanes/writer/outcomes.hpp"

namespace ft {

void Writer::hear_run(RunId id, RunResult result) {
    errands_.push_back({[this, id, result = std::move(result)](Cycle& cycle) mutable {
                            if (const auto run = runs_.finish(cycle, id, std::move(result))) {
                                gate_.hear(*run, cycle, runs_);
                                certifier_.hear(*run, cycle.time());
                            }
                            return Result<void>{};
                        },
                        {}});
}

void Writer::accept_lost_tests(const Oid& commit, std::string by, Done done) {
    errands_.push_back({[this, commit, by = std::move(by)](Cycle& cycle) {
                            return certifier_.accept_loss(bench_for(cycle), commit, by);
                        },
                        std::move(done)});
}

void Writer::test_trunk_again(Done done) {
    errands_.push_back({[this](Cycle& /*cycle*/) {
                            certifier_.test_again();
                            return Result<void>{};
                        },
                        std::move(done)});
}

Certifier::Bench Writer::bench_for(Cycle& cycle) {
    return {cycle, runs_, desk_.intents(cycle), desk_.board()};
}

std::optional<std::string> Writer::obstacle_for(const Ticket& ticket, const Head& head) const {
    const Submission& submission = ticket.submission;
    // A revert is often what a pause is for.
    if (submission.order) {
        return std::nullopt;
    }
    if (head.pause) {
        return describe(*head.pause);
    }
    const auto& breakage = certifier_.standing().breakage;
    if (!breakage || std::ranges::count(head.braked, ticket.lane) == 0 || submission.pusher.role >= Role::admin ||
        (breakage->repair != IntentId::none && parse_intent_id(submission.options.intent) == breakage->repair)) {
        return std::nullopt;
    }
    return fmt::format("trunk is red, so the lane {} is braked for all but its repair{}", ticket.lane,
                       breakage->repair == IntentId::none ? "" : ", which is intent " + to_string(breakage->repair));
}

void Writer::work_gate(Cycle& cycle) {
    std::ranges::copy(gate_.follow(cycle, runs_), std::back_inserter(released_));
    const Gate::Hands hands{
        [&](const std::vector<ProposalId>& ids) { return rehearse(cycle, ids); },
        [&](Rehearsal trial, const std::vector<Run>& passes) { land_rehearsed(cycle, std::move(trial), passes); },
        [&](ProposalId id, Refusal refusal) { settle(cycle, id, Status::returned, std::move(refusal)); },
        [&](ProposalId id, std::string_view line) { tell_waiters(*live_.find(id), line); }};
    gate_.work(cycle, runs_, hands, context_.limits->cycle_proposals_max);
}

Rehearsal Writer::rehearse(Cycle& cycle, const std::vector<ProposalId>& ids) {
    Cycle trial(context_, head_);
    Rehearsal rehearsal;
    for (auto id = ids.begin(); id != ids.end() && !trial.full(); ++id) {
        Live& live = *live_.find(*id);
        Ticket& ticket = ticket_of(cycle, live);
        // The ticket must come away knowing nothing of a trunk that may never be.
        const bool is_measured = measure_again(cycle, ticket).has_value();
        const auto is_tried = [&](const Oid& commit) {
            return trial.ledger().receipt(commit) && !cycle.ledger().receipt(commit);
        };
        if (is_measured && std::ranges::any_of(ticket.proposal->commits, is_tried)) {
            continue;
        }
        const Oid searches_hold_at = ticket.memo.searches_hold_at;
        const TicketObjects objects(ticket, trial.objects(), trial.ledger());
        Review review = live.outcome.review;
        auto accepted = validate(trial, ticket, review, objects);
        ticket.memo.searches_hold_at = searches_hold_at;
        if (accepted) {
            ticket.lane = ticket.lane.empty() ? choose_lane(*ticket.proposal, trial.policy()) : ticket.lane;
            std::ignore = trial.land(ticket, *id, *accepted, objects);
            rehearsal.proposals.push_back(*id);
            rehearsal.accepted.push_back(std::move(*accepted));
        } else if (rehearsal.proposals.empty()) {
            // It does not apply to trunk itself, and gets its verdict in the usual way.
            gate_.leave(*id, cycle, runs_);
            released_.push_back(*id);
        }
    }
    rehearsal.tree = trial.ledger().head.tree;
    rehearsal.objects = std::make_shared<const ObjectSet>(trial.landed_objects());
    return rehearsal;
}

void Writer::land_rehearsed(Cycle& cycle, Rehearsal trial, const std::vector<Run>& passes) {
    for (std::size_t at = 0; at < trial.proposals.size(); ++at) {
        Live& live = *live_.find(trial.proposals[at]);
        Accepted& accepted = trial.accepted[at];
        // One before it may have closed the intent.
        std::vector<std::string> remarks;
        accepted.intent = desk_.intents(cycle).named_by(live.ticket->submission, remarks).value_or(nullptr);
        for (const Run& run : passes) {
            accepted.evidence.push_back({run.check.name, true, run.result.ms, to_string(run.id), run.tree});
        }
        land(cycle, live, std::move(accepted), TicketObjects(*live.ticket, cycle.objects(), cycle.ledger()));
    }
    ensure(cycle.ledger().head.tree == trial.tree, "the gate lands the tree that it has rehearsed");
}

void Writer::work_certifier(Cycle& cycle) {
    const Oid to_revert = certifier_.work(bench_for(cycle));
    if (cycle.ledger().head.braked != head_.braked) {
        std::ranges::copy(std::exchange(paused_, {}), std::back_inserter(released_));
    }
    if (!to_revert) {
        return;
    }
    const Run& failure = certifier_.standing().breakage->failure;
    const std::string reason =
        fmt::format("It is the first commit at which {} (run {}).", failure.sentence(), to_string(failure.id));
    if (auto submission =
            order_revert(to_revert, the_server(), reason, cycle.ledger(), cycle.objects(), cycle.time())) {
        submission->options.wait = false;
        auto ticket = std::make_unique<Ticket>(std::move(*submission));
        std::ignore = measure_again(cycle, *ticket);
        admit_unattended(cycle, std::move(ticket));
    }
}

}  // namespace ft
