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
        refusal.message += fmt::format("; with this change it failed {} of {} runs, and trunk alone none of {}",
                                       evidence.failures.size(), evidence.failures.size() + evidence.passes.size(),
                                       evidence.trunk_passes);
    } else if (verdict == GateVerdict::trunk_fails) {
        refusal.message += fmt::format("; trunk fails it without this change too (run {})",
                                       to_string(evidence.trunk_failures.back().id));
        refusal.hint = evidence.trunk_failures.back().result.in_setup
                           ? "nothing is known against your change. The set-up fails for another cause, such as a "
                             "registry that is down: push again later"
                           : "nothing is known against your change, but these tests fail until trunk is mended. Mend "
                             "it, or push again once somebody has";
        refusal.next = Next::retry;
    }
    return refusal;
}

}  // namespace

/// Trunk has no change to choose tests by, and the two must be judged alike, so each run has every test.
Hearing::Hearing(std::vector<Check> checks, const std::optional<Run>& failure, bool is_known_to_vary)
    : checks_(std::move(checks)), evidence_{.is_known_to_vary = is_known_to_vary} {
    std::ranges::transform(checks_, checks_.begin(), with_every_test);
    if (failure) {
        evidence_.failures = {*failure};
    }
}

std::size_t Hearing::trials_under_way(bool of_trunk) const {
    return std::ranges::count(trials_.all, of_trunk, [](const GateTrial& trial) { return trial.own.empty(); });
}

/// After a steady test's first failure, either verdict takes at least two more runs.
bool Hearing::needs_own_trial(const Ledger& ledger) const {
    const bool needs_two = evidence_.failures.size() == 1 && evidence_.passes.empty() &&
                           names_a_steady_test(evidence_.failures.front(), ledger);
    return trials_under_way(false) < (needs_two ? 2 : 1) && weigh(evidence_, ledger) == GateVerdict::needs_own_run;
}

void Hearing::start_own_trial(const GateTools& tools, Rehearsal suspect_alone) {
    ProposalIds own = suspect_alone.proposals;
    trials_.all.push_back(tools.runner.start(tools.cycle, std::move(suspect_alone), std::move(own), checks_,
                                             TrialRunner::Passes::made_anew));
}

/// Trunk is tested beside the suspect if there is room, since it is likely to be needed.
bool Hearing::start_trunk_trial(const GateTools& tools) {
    if (trials_under_way(true) > 0 || evidence_.failures.empty()) {
        return false;
    }
    const bool is_likely_needed = !has_tested_trunk() && evidence_.passes.empty() && !is_trunk_known_to_pass(tools);
    if (!is_likely_needed && weigh(evidence_, tools.cycle.ledger()) != GateVerdict::needs_trunk_run) {
        return false;
    }
    const Run& failure = evidence_.failures.back();
    const Check check = with_every_test(failure.check);
    // With its set-up from the cache, trunk would pass while a registry is down.
    const auto passes =
        failure.result.in_setup ? TrialRunner::Passes::made_anew_with_setup : TrialRunner::Passes::made_anew;
    trials_.all.push_back(
        tools.runner.start(tools.cycle, trunk_alone(tools.cycle.ledger().head.tree), {}, {&check, 1}, passes));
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
            add_own_run(trial->failure ? *trial->failure : trial->passes.back());
        }
    }
    if (!has_tested_trunk() && is_trunk_known_to_pass(tools)) {
        evidence_.trunk_passes = 1;
    }
    const GateVerdict verdict = weigh(evidence_, tools.cycle.ledger());
    if (verdict == GateVerdict::needs_own_run || verdict == GateVerdict::needs_trunk_run) {
        return std::nullopt;
    }
    if (verdict != GateVerdict::innocent) {
        return Ruling{refusal_for(verdict, evidence_)};
    }
    const bool is_trunk_flaky = !evidence_.failures.empty() && !evidence_.trunk_failures.empty();
    return is_trunk_flaky ? Ruling{.chance_failure = evidence_.trunk_failures.back()} : Ruling{};
}

/// An old pass of trunk is not enough, since the check may have begun to fail for a cause outside the tree.
bool Hearing::is_trunk_known_to_pass(const GateTools& tools) const {
    if (evidence_.failures.empty() || evidence_.failures.back().result.in_setup) {
        return false;
    }
    const Run& failure = evidence_.failures.back();
    return tools.runner.has_passed_since(failure.check, evidence_.failures.front().id) &&
           tools.runner.pass_for(tools.cycle, with_every_test(failure.check), trunk_alone(failure.trunk_tree));
}

}  // namespace ft
