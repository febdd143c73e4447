#include "lanes/checks/gate/trial.hpp"

#include <ranges>

namespace ft {
namespace {

// Each keeps the objects of its trial. An older pass is still found for the very same tree.
constexpr std::size_t known_passes_max = 32;

}  // namespace

GateTrial TrialRunner::start(Cycle& cycle, Rehearsal rehearsal, ProposalIds own, std::span<const Check> checks,
                             Passes passes) {
    GateTrial trial{std::move(rehearsal), std::move(own)};
    const Rehearsal& tested = trial.rehearsal;
    const Head& head = cycle.ledger().head;
    for (const Check& check : checks) {
        if (auto pass = passes == Passes::reused ? pass_for(cycle, check, tested) : std::nullopt) {
            trial.passes.push_back(std::move(*pass));
            continue;
        }
        trial.running.push_back(runs_->start(cycle,
                                             {.check = check,
                                              .purpose = Run::Purpose::gate,
                                              .tree = tested.tree,
                                              .commit = tested.proposals.empty() ? head.tip : Oid{},
                                              .proposals = tested.proposals,
                                              .trunk_tree = head.tree},
                                             tested.objects));
    }
    return trial;
}

bool TrialRunner::take_result(Cycle& cycle, GateTrial& trial, const Run& run) {
    if (std::erase(trial.running, run.id) == 0) {
        return false;
    }
    if (!run.result.passed()) {
        trial.failure = run;
        cancel(cycle, trial);
        return true;
    }
    trial.passes.push_back(run);
    passes_.push_back({run, trial.rehearsal.objects});
    passes_.erase(passes_.begin(), passes_.end() - std::ptrdiff_t(std::min(passes_.size(), known_passes_max)));
    return true;
}

void TrialRunner::cancel(Cycle& cycle, GateTrial& trial) {
    std::ranges::for_each(std::exchange(trial.running, {}), [&](RunId id) { runs_->cancel(cycle, id); });
}

std::optional<Run> TrialRunner::pass_for(Cycle& cycle, const Check& check, const Rehearsal& rehearsal) const {
    for (const Check& covering : {check, with_every_test(check, cycle.policy())}) {
        if (auto pass = known_pass(cycle.ledger(), covering, rehearsal.tree)) {
            pass->check = check;
            return pass;
        }
    }
    const LayeredObjects objects(*rehearsal.objects, cycle.objects());
    for (const KnownPass& pass : passes_ | std::views::reverse) {
        if (pass.run.check == check && stands_for(pass.run, rehearsal.tree, LayeredObjects(*pass.objects, objects))) {
            return pass.run;
        }
    }
    return std::nullopt;
}

bool TrialRunner::has_passed_since(const Check& check, RunId id) const {
    return std::ranges::any_of(passes_,
                               [&](const KnownPass& pass) { return pass.run.check == check && pass.run.id > id; });
}

void TrialRunner::forget(Cycle& cycle, const Run& pass) {
    forget_pass(cycle.ledger(), pass);
    std::erase_if(passes_, [&](const KnownPass& known) { return known.run.id == pass.id; });
}

Check with_every_test(const Check& check, const Policy& policy) {
    const auto whole =
        std::ranges::find_if(policy.checks(), [&](const Check& other) { return is_same_check(other, check); });
    return whole != policy.checks().end() ? *whole : check;
}

std::string names_of(std::span<const Check> checks) {
    std::string names;
    std::ranges::for_each(checks,
                          [&](const Check& check) { names.append(names.empty() ? "" : ", ").append(check.name); });
    return names;
}

}  // namespace ft
