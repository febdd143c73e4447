#include "lanes/checks/gate/hearing.hpp"

#include <fmt/core.h>

namespace ft {
namespace {

Rehearsal trunk_alone(const Oid& tree) {
    return {{}, tree, std::make_shared<const ObjectSet>()};
}

Refusal refusal_for(GateVerdict verdict, const CaseAgainst& evidence) {
    Refusal refusal = refusal_for_run(evidence.failures.back());
    if (verdict == GateVerdict::guilty && evidence.failures.size() > 2) {
        refusal.message += fmt::format(" (it failed {} runs in a row)", evidence.failures.size());
    }
    if (verdict == GateVerdict::guilty_of_flakiness) {
        refusal.message += fmt::format("; with this change it failed {} of {} runs, and without it none of {}",
                                       evidence.failures.size(), evidence.failures.size() + evidence.passes.size(),
                                       evidence.trunk_passes);
    } else if (verdict == GateVerdict::trunk_fails) {
        refusal.message += fmt::format("; trunk fails it without this change too (run {})",
                                       to_string(evidence.trunk_failures.back().id));
        refusal.hint =
            "nothing is known against your change, but only one that mends trunk can pass. Mend it, or push "
            "again once somebody has";
        refusal.next = Next::retry;
    }
    return refusal;
}

}  // namespace

/// Trunk has no change to choose tests by, and the two must be judged alike, so each run has every test.
Hearing::Hearing(std::vector<Check> checks, const std::optional<Run>& failure) : checks_(std::move(checks)) {
    std::ranges::transform(checks_, checks_.begin(), with_every_test);
    if (failure) {
        evidence_.failures = {*failure};
    }
}

bool Hearing::is_testing(bool trunk) const {
    return std::ranges::any_of(trials_.all, [&](const GateTrial& trial) { return trial.own.empty() == trunk; });
}

bool Hearing::needs_own_trial(const Ledger& ledger) const {
    return !is_testing(false) && weigh(evidence_, ledger) == GateVerdict::needs_own_run;
}

void Hearing::start_own_trial(const GateTools& tools, Rehearsal suspect_alone) {
    ProposalIds own = suspect_alone.proposals;
    trials_.all.push_back(tools.runner.start(tools.cycle, std::move(suspect_alone), std::move(own), checks_,
                                             TrialRunner::Passes::made_anew));
}

/// Trunk is tested beside the suspect if there is room, since it is likely to be needed.
bool Hearing::start_trunk_trial(const GateTools& tools) {
    if (is_testing(true) || evidence_.failures.empty()) {
        return false;
    }
    const bool is_likely_needed = !has_tested_trunk() && evidence_.passes.empty() && !is_trunk_known_to_pass(tools);
    if (!is_likely_needed && weigh(evidence_, tools.cycle.ledger()) != GateVerdict::needs_trunk_run) {
        return false;
    }
    const Check check = with_every_test(evidence_.failures.back().check);
    trials_.all.push_back(tools.runner.start(tools.cycle, trunk_alone(tools.cycle.ledger().head.tree), {}, {&check, 1},
                                             TrialRunner::Passes::made_anew));
    return true;
}

std::optional<Hearing::Ruling> Hearing::conclude(const GateTools& tools) {
    while (const auto trial = trials_.take_ended()) {
        if (trial->could_not_run()) {
            return Ruling{refusal_for_run(*trial->failure)};
        }
        if (trial->own.empty()) {
            trial->failure ? evidence_.trunk_failures.push_back(*trial->failure) : void(++evidence_.trunk_passes);
        } else {
            trial->failure ? evidence_.failures.push_back(*trial->failure)
                           : evidence_.passes.push_back(trial->passes.back());
        }
    }
    if (!has_tested_trunk() && is_trunk_known_to_pass(tools)) {
        evidence_.trunk_passes = 1;
    }
    const GateVerdict verdict = weigh(evidence_, tools.cycle.ledger());
    if (verdict == GateVerdict::needs_own_run || verdict == GateVerdict::needs_trunk_run) {
        return std::nullopt;
    }
    return verdict == GateVerdict::innocent ? Ruling{} : Ruling{refusal_for(verdict, evidence_)};
}

/// An old pass of trunk is not enough, since the check may have begun to fail for a cause outside the tree.
bool Hearing::is_trunk_known_to_pass(const GateTools& tools) const {
    if (evidence_.failures.empty()) {
        return false;
    }
    const Run& failure = evidence_.failures.back();
    return tools.runner.has_passed_since(failure.check, evidence_.failures.front().id) &&
           tools.runner.pass_for(tools.cycle, with_every_test(failure.check), trunk_alone(failure.trunk_tree));
}

}  // namespace ft
