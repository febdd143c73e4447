// How the writer keeps candidates from landing until one is chosen.

#include "lanes/review/orders.hpp"
#include "lanes/writer.hpp"
#include "lanes/writer/outcomes.hpp"

namespace ft {

void Writer::run_errand(std::move_only_function<Result<void>(Workbench&)> work, Done done) {
    errands_.push_back({[this, work = std::move(work)](Cycle& cycle) mutable {
                            Workbench bench = bench_for(cycle);
                            return work(bench);
                        },
                        std::move(done)});
}

void Writer::start_contest(IntentId id, std::uint64_t attempts, Done done) {
    auto start = [this, id, attempts](Workbench& bench) -> Result<void> {
        const Intent* intent = bench.board.find(id);
        std::vector<IntentId> entrants =
            intent != nullptr && attempts == 0 ? bench.board.view(*intent).conflicts_with : std::vector<IntentId>{};
        entrants.push_back(id);
        // What the upstream may have cannot lose, and would land beside the winner.
        for (const auto& [proposal, live] : live_.all()) {
            if (outbox_.is_sent(proposal) && std::ranges::count(entrants, parse_intent_id(live.intent)) > 0) {
                return fail(ErrorKind::busy,
                            fmt::format("a change for intent {} is on its way to the upstream", live.intent),
                            "try again once that has landed or is returned");
            }
        }
        return contests_.start(bench, id, attempts);
    };
    run_errand(std::move(start), std::move(done));
}

bool Writer::is_candidate(const Live& live) const {
    const Contest* contest = contests_.of(parse_intent_id(live.intent));
    return contest != nullptr && contest->winner != live.id();
}

void Writer::enter_contest(Cycle& cycle, Live& live, const Accepted& accepted, const Objects& objects) {
    Workbench bench = bench_for(cycle);
    const IntentId intent = parse_intent_id(live.intent);
    const Contest& contest = *contests_.of(intent);
    const ProposalId earlier = std::ranges::find(contest.entrants, intent, &Entrant::intent)->proposal;
    if (earlier != ProposalId::none && earlier != live.id()) {
        const bool stays = earlier == contest.winner;
        const ProposalId dropped = stays ? live.id() : earlier;
        contests_.leave(bench, dropped);
        settle(
            cycle, dropped, Status::returned,
            Refusal::of(Code::withdrawn,
                        fmt::format("proposal {} is that intent's candidate", to_string(stays ? earlier : live.id())),
                        "follow that proposal instead"));
        if (stays) {
            return;
        }
    }
    contests_.enter(bench, intent, live.outcome, accepted.rebased, objects);
    turns_.leave(live.id());
    to_store_.push_back(live.id());
    // Its rivals may be waiting for the very agent that pushed it.
    Outcome outcome = live.outcome;
    outcome.refusal = Refusal::of(
        Code::candidate,
        fmt::format("it is a candidate for one of {} rival intents, and lands if it wins", contest.entrants.size()),
        fmt::format("go on to other work; git ft intent show {} follows the contest", live.intent));
    for (Waiter& waiter : std::exchange(live.waiters, {})) {
        answer(waiter, outcome);
    }
}

void Writer::choose_candidate(Cycle& cycle, Live& live, Decision choice) {
    Workbench bench = bench_for(cycle);
    choice.action = "choose";
    choice.head = live.outcome.head;
    contests_.choose(bench, live.id(), std::move(choice));
    release(live);
}

void Writer::note_contest(const Live& live, Accepted& accepted) const {
    const Contest* contest = contests_.with(live.id());
    if (contest == nullptr) {
        return;
    }
    for (const Entrant& entrant : contest->entrants) {
        if (!entrant.lost_because.empty()) {
            accepted.rivals.push_back({to_string(entrant.intent), entrant.head ? to_string(entrant.proposal) : "",
                                       entrant.user, entrant.head, entrant.lost_because});
        }
        if (entrant.proposal != live.id()) {
            continue;
        }
        accepted.decisions.push_back(contest->choice);
        for (const Run& run : entrant.runs) {
            accepted.evidence.push_back(
                {run.check.name, run.result.passed(), run.result.ms, to_string(run.id), run.tree});
        }
    }
}

void Writer::end_contest(Cycle& cycle, ProposalId winner, const Intent& won, std::span<const IntentId> contradicted) {
    Workbench bench = bench_for(cycle);
    const Contest contest = *contests_.with(winner);
    contests_.end(bench, contest.id);
    const std::string lost = "it lost to proposal " + to_string(winner);
    // The later parts of a losing design were never entered.
    for (const IntentId id : contradicted) {
        const Intent* part = bench.board.find(id);
        if (part != nullptr && part->contest == IntentId::none && part->request != RequestId::none &&
            part->request == won.request && !bench.board.comes_after(id, won.id)) {
            bench.intents.supersede(id, won, lost + ", which contradicts it");
        }
    }
    for (const Entrant& entrant : contest.entrants) {
        const bool is_winner = entrant.proposal == winner;
        Live* live = is_winner ? nullptr : live_.find(entrant.proposal);
        const Intent* intent = bench.board.find(entrant.intent);
        if (!is_winner && entrant.lost_because.empty()) {
            free_ally(cycle, live, intent);
            continue;
        }
        const std::string reason = is_winner ? "its candidate won, and has landed for intent " + to_string(won.id)
                                             : fmt::format("{}: {}", lost, entrant.lost_because);
        if (intent != nullptr) {
            bench.intents.supersede(entrant.intent, won, reason);
        }
        if (live != nullptr) {
            settle(cycle, entrant.proposal, Status::returned, Refusal::of(Code::withdrawn, reason, "drop the work"));
        }
    }
    sweep_ = true;
}

void Writer::free_ally(Cycle& cycle, Live* candidate, const Intent* intent) {
    if (intent != nullptr) {
        Intent freed = *intent;
        freed.contest = IntentId::none;
        desk_.intents(cycle).amend(std::move(freed));
    }
    if (candidate != nullptr) {
        release(*candidate);
    }
}

void Writer::hand_back(Cycle& cycle, const Live& live, const Refusal& refusal) {
    Workbench bench = bench_for(cycle);
    const bool was_candidate = contests_.with(live.id()) != nullptr;
    contests_.leave(bench, live.id());
    const Intent* intent = bench.board.find(parse_intent_id(live.intent));
    if (intent == nullptr || intent->state != Intent::State::taken) {
        return;
    }
    const bool was_left = intent->holder.id == live.outcome.pusher.id && !intent->attempts.empty() &&
                          intent->attempts.back().ending == Attempt::Ending::waiting && live.waiters.empty();
    if (!was_candidate && !was_left) {
        return;
    }
    const IntentId id = intent->id;
    bench.intents.add_attempt(*intent,
                              {refusal.next == Next::redo ? Attempt::Ending::overtaken : Attempt::Ending::returned,
                               live.outcome.pusher.user,
                               {},
                               fmt::format("{}: {}\n{}", name_of(refusal.code), refusal.message, refusal.log)});
    // To reject a candidate is to choose among the others.
    const bool ends_it = refusal.code == Code::withdrawn || (was_candidate && refusal.code == Code::rejected);
    const std::string reason = fmt::format("its proposal was returned as {}", name_of(refusal.code));
    ends_it ? bench.intents.escalate(id, reason) : bench.intents.end_lease(id, reason);
}

/// A candidate must not lose for a fault of trunk that may since have been mended. Returns whether any is tested again.
bool Writer::test_doubtful_again(Cycle& cycle, const Contest& contest) {
    Workbench bench = bench_for(cycle);
    bool any = false;
    for (const Entrant& entrant : contest.entrants) {
        if (entrant.doubtful_trunk && entrant.doubtful_trunk != cycle.ledger().head.tip &&
            failed_check_of(entrant) != nullptr) {
            contests_.forget_results(bench, entrant.proposal);
            release(*live_.find(entrant.proposal));
            any = true;
        }
    }
    return any;
}

/// Ends what is left of a contest whose intents are no longer wanted. Returns whether the contest goes on.
bool Writer::prune_contest(Cycle& cycle, const Contest& contest) {
    Workbench bench = bench_for(cycle);
    bool goes_on = false;
    for (const Entrant& entrant : contest.entrants) {
        const auto unwanted =
            outbox_.is_sent(entrant.proposal) ? std::nullopt : bench.intents.why_unwanted(entrant.intent);
        if (unwanted && live_.find(entrant.proposal) != nullptr) {
            settle(cycle, entrant.proposal, Status::returned, unwanted);
        }
        if (unwanted && bench.board.find(entrant.intent) != nullptr) {
            bench.intents.finish(entrant.intent, false, unwanted->message);
        }
        goes_on = goes_on || !unwanted;
    }
    if (!goes_on) {
        contests_.end(bench, contest.id);
    }
    return goes_on;
}

void Writer::act_on(Cycle& cycle, const Judgement& judgement) {
    for (const ProposalId id : judgement.proposals) {
        Live* live = live_.find(id);
        if (live == nullptr) {
            continue;
        }
        if (judgement.kind == Judgement::Kind::winner) {
            choose_candidate(cycle, *live, {.layer = layer::deterministic, .by = the_server().user});
        } else if (judgement.kind == Judgement::Kind::all_failed) {
            settle(cycle, id, Status::returned, refusal_for_run(*failed_check_of(*contests_.entrant_with(id))));
        } else if (live->outcome.status != Status::held) {
            lanes_.remove(id);
            paused_.erase(id);
            std::erase(released_, id);
            live->outcome.review.awaits = Review::Awaits::person;
            hold(cycle, *live,
                 Refusal::of(Code::held, "a person has to choose: " + judgement.reason,
                             "an admin approves one of them with git ft review, and the others are dropped"));
        }
    }
}

void Writer::work_contests(Cycle& cycle) {
    std::vector<IntentId> ids;
    std::ranges::transform(contests_.all(), std::back_inserter(ids), [](const auto& entry) { return entry.first; });
    for (const IntentId id : ids) {
        const Contest& contest = contests_.all().at(id);
        if (prune_contest(cycle, contest) && contest.winner == ProposalId::none) {
            const Judgement judgement = judge_contest(contest, desk_.board());
            if (judgement.kind != Judgement::Kind::too_early && !test_doubtful_again(cycle, contest)) {
                act_on(cycle, judgement);
            }
        }
    }
    // Calls about intents come later in the cycle, and may take a rival out.
    judges_again_ = !contests_.all().empty() && desk_.has_calls();
}

}  // namespace ft
