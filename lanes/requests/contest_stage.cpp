#include "lanes/requests/contest_stage.hpp"

#include <fmt/core.h>

namespace ft {
namespace {

Refusal replaced_by(ProposalId candidate) {
    return Refusal::of(Code::withdrawn, fmt::format("proposal {} is that intent's candidate", to_string(candidate)),
                       "follow that proposal instead");
}

/// The winner's note lists its rivals, the choice, and its runs as a candidate.
void note_contest(const Contest& contest, Accepted& accepted) {
    for (const Entrant& entrant : contest.entrants) {
        if (!entrant.lost_because.empty()) {
            accepted.rivals.push_back({to_string(entrant.intent), entrant.head ? to_string(entrant.proposal) : "",
                                       entrant.user, entrant.head, entrant.lost_because});
        }
        for (const Run& run : entrant.proposal == contest.winner ? entrant.runs : std::vector<Run>{}) {
            accepted.evidence.push_back(
                {run.check.name, run.result.passed(), run.result.ms, to_string(run.id), run.tree});
        }
    }
    accepted.decisions.push_back(contest.choice);
}

}  // namespace

ContestStage::ContestStage(const Ledger& ledger, Lifecycle& lifecycle, IntentService& intents, Runs& runs)
    : lifecycle_(&lifecycle),
      intents_(&intents),
      runs_(&runs),
      contests_(ledger),
      judges_again_(!contests_.all().empty()) {}

bool ContestStage::is_candidate(const LiveProposal& live) const {
    const Contest* contest = contests_.of(parse_intent_id(live.intent));
    return contest != nullptr && contest->winner != live.id();
}

Result<void> ContestStage::start(Cycle& cycle, IntentId id, std::uint64_t attempts) {
    CycleServices services = services_for(cycle);
    const Intent* intent = services.table.find(id);
    std::vector<IntentId> entrants =
        intent != nullptr && attempts == 0 ? services.table.view(*intent).conflicts_with : std::vector<IntentId>{};
    entrants.push_back(id);
    // A sealed proposal cannot lose, and would land beside the winner.
    for (const auto& [proposal, live] : lifecycle_->table().all()) {
        if (live.is<state::Sealed>() && std::ranges::count(entrants, parse_intent_id(live.intent)) > 0) {
            return fail(ErrorKind::busy,
                        fmt::format("a change for intent {} is on its way to the upstream", live.intent),
                        "try again once that has landed or is returned");
        }
    }
    return contests_.start(services, id, attempts);
}

void ContestStage::choose(Cycle& cycle, const LiveProposal& live, Decision choice) {
    CycleServices services = services_for(cycle);
    choice.action = "choose";
    choice.head = live.outcome.head;
    contests_.choose(services, live.id(), std::move(choice));
    lifecycle_->release(cycle, live.id());
}

/// Another proposal that is the candidate for the same intent, or none.
ProposalId ContestStage::earlier_candidate(const LiveProposal& live) const {
    const IntentId intent = parse_intent_id(live.intent);
    const ProposalId earlier = std::ranges::find(contests_.of(intent)->entrants, intent, &Entrant::intent)->proposal;
    return earlier != live.id() ? earlier : ProposalId::none;
}

Conclusion ContestStage::judge_validated(Evaluation& evaluation) {
    const LiveProposal& live = evaluation.proposal;
    const Contest* contest = contests_.of(parse_intent_id(live.intent));
    if (contest == nullptr) {
        return Proceed{};
    }
    if (contest->winner == live.id()) {
        note_contest(*contest, evaluation.accepted);
        return Proceed{};
    }
    if (contest->winner != ProposalId::none && contest->winner == earlier_candidate(live)) {
        return replaced_by(contest->winner);
    }
    return Park{};
}

void ContestStage::on_parked(Evaluation& evaluation) {
    CycleServices services = services_for(evaluation.cycle);
    LiveProposal& live = lifecycle_->table().at(evaluation.proposal.id());
    const IntentId intent = parse_intent_id(live.intent);
    if (const ProposalId earlier = earlier_candidate(live); earlier != ProposalId::none) {
        contests_.leave(services, earlier);
        lifecycle_->send_back(evaluation.cycle, earlier, replaced_by(live.id()));
    }
    contests_.enter(services, intent, live.outcome, evaluation.accepted.rebased, evaluation.objects);
    // The pusher is not kept waiting, since the candidate's rivals may be waiting for that very agent.
    lifecycle_->dismiss_waiters(
        live, Refusal::of(Code::candidate,
                          fmt::format("it is a candidate for one of {} rival intents, and lands if it wins",
                                      contests_.of(intent)->entrants.size()),
                          fmt::format("go on to other work; git ft intent show {} follows the contest", live.intent)));
}

Refusable<void> ContestStage::check_follower(const LiveProposal& live, const LiveProposal& leader) const {
    if (is_candidate(live) &&
        contests_.of(parse_intent_id(live.intent)) == contests_.of(parse_intent_id(leader.intent))) {
        return refuse(Code::forbidden,
                      fmt::format("it builds on proposal {}, which is in the same contest", to_string(leader.id())),
                      "make each candidate from trunk");
    }
    return {};
}

void ContestStage::on_run_finished(Cycle& cycle, const Run& run) {
    CycleServices services = services_for(cycle);
    contests_.on_run_finished(services, run);
}

}  // namespace ft
