#include "lanes/checks/gate/trial.hpp"

#include <ranges>

#include "lanes/checks/gate/verdict.hpp"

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
                                              .trunk_tree = head.tree,
                                              .repeats_setup = passes == Passes::made_anew_with_setup},
                                             tested.objects));
    }
    return trial;
}

GateTrial TrialRunner::start_strict(Cycle& cycle, Rehearsal rehearsal, ProposalIds own, std::span<const Check> checks) {
    GateTrial trial = start(cycle, std::move(rehearsal), std::move(own), checks, Passes::made_anew);
    trial.passes_needed = passes_after_a_steady_test_failed;
    return trial;
}

GateTrial TrialRunner::repeat(Cycle& cycle, const Run& run, std::shared_ptr<const ObjectSet> objects) {
    GateTrial trial{.rehearsal = {run.proposals, run.tree, std::move(objects)},
                    .passes_needed = passes_after_a_steady_test_failed};
    start_again(cycle, trial, run);
    return trial;
}

void TrialRunner::start_again(Cycle& cycle, GateTrial& trial, const Run& run) {
    trial.running.push_back(runs_->start(cycle,
                                         {.check = run.check,
                                          .purpose = run.purpose,
                                          .tree = run.tree,
                                          .commit = run.commit,
                                          .proposals = run.proposals,
                                          .trunk_tree = run.trunk_tree},
                                         trial.rehearsal.objects));
}

bool TrialRunner::take_result(Cycle& cycle, GateTrial& trial, const Run& run) {
    if (std::erase(trial.running, run.id) == 0) {
        return false;
    }
    if (!run.result.passed()) {
        trial.failure = run;
        cancel(cycle, trial);
        if (!trial.could_not_run()) {
            forget_passes(cycle, run.check, trial.rehearsal);
        }
        return true;
    }
    trial.passes.push_back(run);
    if (std::cmp_less(std::ranges::count(trial.passes, run.check, &Run::check), trial.passes_needed)) {
        start_again(cycle, trial, run);
        return true;
    }
    passes_.push_back({run, trial.rehearsal.objects});
    passes_.erase(passes_.begin(), passes_.end() - std::ptrdiff_t(std::min(passes_.size(), known_passes_max)));
    return true;
}

void TrialRunner::cancel(Cycle& cycle, GateTrial& trial) {
    std::ranges::for_each(std::exchange(trial.running, {}), [&](RunId id) { runs_->cancel(cycle, id); });
}

std::optional<Run> TrialRunner::pass_for(Cycle& cycle, const Check& check, const Rehearsal& rehearsal) const {
    for (const Check& covering : {check, with_every_test(check)}) {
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

/// Otherwise a change that passes at times could be pushed again, and land with no run.
void TrialRunner::forget_passes(Cycle& cycle, const Check& failed, const Rehearsal& rehearsal) {
    forget_pass(cycle.ledger(), failed, rehearsal.tree);
    forget_pass(cycle.ledger(), as_run_at_the_gate(failed), rehearsal.tree);
    const LayeredObjects objects(*rehearsal.objects, cycle.objects());
    std::erase_if(passes_, [&](const KnownPass& pass) {
        return is_same_check(pass.run.check, failed) &&
               stands_for(pass.run, rehearsal.tree, LayeredObjects(*pass.objects, objects));
    });
}

std::size_t GateTrials::runs_under_way() const {
    std::size_t runs = 0;
    std::ranges::for_each(all, [&](const GateTrial& trial) { runs += trial.running.size(); });
    return runs;
}

bool GateTrials::take_result(Cycle& cycle, TrialRunner& runner, const Run& run) {
    return std::ranges::any_of(all, [&](GateTrial& trial) { return runner.take_result(cycle, trial, run); });
}

std::optional<GateTrial> GateTrials::take_ended() {
    const auto ended = std::ranges::find_if(all, &GateTrial::has_ended);
    if (ended == all.end()) {
        return std::nullopt;
    }
    GateTrial trial = std::move(*ended);
    all.erase(ended);
    return trial;
}

void GateTrials::cancel(Cycle& cycle, TrialRunner& runner) {
    std::ranges::for_each(all, [&](GateTrial& trial) { runner.cancel(cycle, trial); });
    all.clear();
}

std::string names_of(std::span<const Check> checks) {
    std::string names;
    std::ranges::for_each(checks,
                          [&](const Check& check) { names.append(names.empty() ? "" : ", ").append(check.name); });
    return names;
}

}  // namespace ft
