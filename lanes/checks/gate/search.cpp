#include "lanes/checks/gate/search.hpp"

#include <set>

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

GateSearch::GateSearch(ProposalIds suspects, std::vector<Check> checks, std::optional<Run> failure)
    : suspects_(std::move(suspects)), checks_(std::move(checks)) {
    if (failure) {
        checks_ = {failure->check};
        evidence_.failures = {std::move(*failure)};
    }
}

std::size_t GateSearch::runs_under_way() const {
    std::size_t runs = 0;
    std::ranges::for_each(trials_, [&](const GateTrial& trial) { runs += trial.running.size(); });
    return runs;
}

bool GateSearch::take_result(Cycle& cycle, TrialRunner& runner, const Run& run) {
    return std::ranges::any_of(trials_, [&](GateTrial& trial) { return runner.take_result(cycle, trial, run); });
}

GateSearch::Findings GateSearch::conclude(const GateTools& tools) {
    Findings findings;
    for (auto ended = trials_.end(); (ended = std::ranges::find_if(trials_, &GateTrial::has_ended)) != trials_.end();) {
        GateTrial trial = std::move(*ended);
        trials_.erase(ended);
        if (trial.failure && trial.failure->result.status == RunResult::Status::error) {
            findings.returned = std::exchange(suspects_, {});
            findings.refusal = refusal_for_run(*trial.failure);
        } else if (!is_last_suspect_on_trial_) {
            narrow(std::move(trial), findings);
        } else if (trial.own.empty()) {
            trial.failure ? evidence_.trunk_failures.push_back(*trial.failure) : void(++evidence_.trunk_passes);
        } else {
            trial.failure ? evidence_.failures.push_back(*trial.failure)
                          : evidence_.passes.push_back(trial.passes.back());
        }
        end_needless_trials(tools.cycle, tools.runner);
    }
    if (is_last_suspect_on_trial_ && !suspects_.empty()) {
        pass_verdict(tools, findings);
        end_needless_trials(tools.cycle, tools.runner);
    }
    return findings;
}

/// After a failure, the suspects that were not in the trial are as likely to be bad as any new proposal.
void GateSearch::narrow(GateTrial trial, Findings& findings) {
    if (trial.failure) {
        suspects_ = std::move(trial.own);
        checks_ = {trial.failure->check};
        evidence_.failures = {std::move(*trial.failure)};
        return;
    }
    for (const ProposalId id : trial.own) {
        std::erase(suspects_, id);
        passed_.push_back(id);
        findings.cleared.push_back(id);
    }
}

void GateSearch::end_needless_trials(Cycle& cycle, TrialRunner& runner) {
    const std::set suspected(suspects_.begin(), suspects_.end());
    trials_.remove_if([&](GateTrial& trial) {
        std::erase_if(trial.own, [&](ProposalId id) { return !suspected.contains(id); });
        const bool is_needless = suspects_.empty() || (!is_last_suspect_on_trial_ &&
                                                       (trial.own.empty() || trial.own.size() == suspects_.size()));
        if (is_needless) {
            runner.cancel(cycle, trial);
        }
        return is_needless;
    });
}

void GateSearch::pass_verdict(const GateTools& tools, Findings& findings) {
    if (evidence_.trunk_passes == 0 && evidence_.trunk_failures.empty() &&
        is_trunk_known_to_pass(tools.cycle, tools.runner)) {
        evidence_.trunk_passes = 1;
    }
    const GateVerdict verdict = weigh(evidence_, tools.cycle.ledger());
    if (verdict == GateVerdict::innocent) {
        findings.cleared.push_back(std::exchange(suspects_, {}).front());
    } else if (verdict != GateVerdict::needs_own_run && verdict != GateVerdict::needs_trunk_run) {
        std::ranges::for_each(evidence_.passes, [&](const Run& pass) { tools.runner.forget(tools.cycle, pass); });
        findings.returned = std::exchange(suspects_, {});
        findings.refusal = refusal_for(verdict, evidence_);
    }
}

/// An old pass of trunk is not enough, since the check may have begun to fail for a cause outside the tree.
bool GateSearch::is_trunk_known_to_pass(Cycle& cycle, const TrialRunner& runner) const {
    if (evidence_.failures.empty()) {
        return false;
    }
    const Run& failure = evidence_.failures.back();
    return runner.has_passed_since(failure.check, evidence_.failures.front().id) &&
           runner.pass_for(cycle, with_every_test(failure.check, cycle.policy()), trunk_alone(failure.trunk_tree));
}

bool GateSearch::start_trial(const GateTools& tools) {
    return suspects_.size() > 1 ? start_split(tools)
                                : suspects_.size() == 1 && passed_.empty() && start_trial_alone(tools);
}

/// Halves the longest stretch of suspects that no trial under way divides.
bool GateSearch::start_split(const GateTools& tools) {
    std::set<std::size_t> cuts{0, suspects_.size()};
    std::ranges::for_each(trials_, [&](const GateTrial& trial) { cuts.insert(trial.own.size()); });
    std::size_t longest = 1;
    std::size_t count = 0;
    for (auto end = std::next(cuts.begin()); end != cuts.end(); ++end) {
        if (const std::size_t length = *end - *std::prev(end); length > longest) {
            longest = length;
            count = *std::prev(end) + length / 2;
        }
    }
    if (count == 0) {
        return false;
    }
    const ProposalIds part(suspects_.begin(), suspects_.begin() + static_cast<std::ptrdiff_t>(count));
    ProposalIds ids = passed_;
    ids.insert(ids.end(), part.begin(), part.end());
    Rehearsal rehearsal = tools.rehearse(ids);
    const std::set tried(rehearsal.proposals.begin(), rehearsal.proposals.end());
    const auto is_left_out = [&](ProposalId id) { return std::ranges::count(part, id) > 0 && !tried.contains(id); };
    if (std::ranges::any_of(part, is_left_out)) {
        std::erase_if(suspects_, is_left_out);
        end_needless_trials(tools.cycle, tools.runner);
    } else {
        trials_.push_back(tools.runner.start(tools.cycle, std::move(rehearsal), part, checks_));
    }
    return true;
}

/// Trunk is tested beside the suspect if there is room, since it is likely to be needed.
bool GateSearch::start_trial_alone(const GateTools& tools) {
    const auto is_on_trial = [&](bool is_trunk) {
        return std::ranges::any_of(trials_, [&](const GateTrial& trial) { return trial.own.empty() == is_trunk; });
    };
    const GateVerdict verdict = weigh(evidence_, tools.cycle.ledger());
    const bool is_trunk_unknown = evidence_.trunk_passes == 0 && evidence_.trunk_failures.empty() &&
                                  !evidence_.failures.empty() && evidence_.passes.empty() &&
                                  !is_trunk_known_to_pass(tools.cycle, tools.runner);
    if (verdict == GateVerdict::needs_own_run && !is_on_trial(false)) {
        Rehearsal rehearsal = tools.rehearse(ProposalIds(suspects_));
        if (rehearsal.proposals.empty()) {
            suspects_.clear();
            cancel(tools.cycle, tools.runner);
            return true;
        }
        is_last_suspect_on_trial_ = true;
        // Trunk has no change to choose tests by, and the two must be judged alike.
        std::ranges::for_each(checks_, [&](Check& check) { check = with_every_test(check, tools.cycle.policy()); });
        trials_.push_back(
            tools.runner.start(tools.cycle, std::move(rehearsal), suspects_, checks_, TrialRunner::Passes::made_anew));
        return true;
    }
    if (is_on_trial(true) || (verdict != GateVerdict::needs_trunk_run && !is_trunk_unknown)) {
        return false;
    }
    const Check check = with_every_test(evidence_.failures.back().check, tools.cycle.policy());
    trials_.push_back(tools.runner.start(tools.cycle, trunk_alone(tools.cycle.ledger().head.tree), {}, {&check, 1},
                                         TrialRunner::Passes::made_anew));
    return true;
}

void GateSearch::drop(Cycle& cycle, TrialRunner& runner, ProposalId id) {
    std::erase(passed_, id);
    if (std::erase(suspects_, id) > 0) {
        // The failure may have been that proposal's.
        evidence_.failures.clear();
        cancel(cycle, runner);
    }
}

void GateSearch::cancel(Cycle& cycle, TrialRunner& runner) {
    std::ranges::for_each(trials_, [&](GateTrial& trial) { runner.cancel(cycle, trial); });
    trials_.clear();
}

}  // namespace ft
