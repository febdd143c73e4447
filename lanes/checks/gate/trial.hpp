#pragma once

#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "lanes/checks/runs.hpp"
#include "lanes/proposals/pipeline.hpp"

namespace ft {

using ProposalIds = std::vector<ProposalId>;

/// The testing of one tree that trunk could become.
struct GateTrial {
    Rehearsal rehearsal;
    ProposalIds own;  ///< The proposals that are in question. The rehearsal may have others before them.
    std::vector<RunId> running;
    std::vector<Run> passes;
    std::optional<Run> failure;
    std::size_t passes_needed = 1;  ///< By each check, one after another.

    [[nodiscard]] bool has_ended() const { return running.empty(); }
    [[nodiscard]] bool has_passed() const { return has_ended() && !failure; }
    [[nodiscard]] bool could_not_run() const { return failure && failure->result.status == RunResult::Status::error; }
    [[nodiscard]] bool has_varied() const {
        return failure && !could_not_run() && passes_needed > 1 && !passes.empty();
    }
    [[nodiscard]] bool has(ProposalId id) const { return std::ranges::count(rehearsal.proposals, id) > 0; }
    void drop(ProposalId id) {
        std::erase(rehearsal.proposals, id);
        std::erase(own, id);
    }
};

/// Makes the trials of one queue, and spares them the runs whose passes are known.
class TrialRunner {
public:
    enum class Passes { reused, made_anew, made_anew_with_setup };

    explicit TrialRunner(Runs& runs) : runs_(&runs) {}

    /// A rehearsal without proposals is trunk itself.
    [[nodiscard]] GateTrial start(Cycle& cycle, Rehearsal rehearsal, ProposalIds own, std::span<const Check> checks,
                                  Passes passes = Passes::reused);
    /// For proposals that may have made a steady test flaky.
    [[nodiscard]] GateTrial start_strict(Cycle& cycle, Rehearsal rehearsal, ProposalIds own,
                                         std::span<const Check> checks);
    /// A strict trial of the tree that `run` has failed. `objects` are those of its rehearsal.
    [[nodiscard]] GateTrial repeat(Cycle& cycle, const Run& run, std::shared_ptr<const ObjectSet> objects);
    /// Returns whether `run` is one of the trial's. A failure ends the trial, and voids the earlier passes of its tree.
    bool take_result(Cycle& cycle, GateTrial& trial, const Run& run);
    void cancel(Cycle& cycle, GateTrial& trial);

    /// A pass of `check` that holds for the rehearsal's tree.
    [[nodiscard]] std::optional<Run> pass_for(Cycle& cycle, const Check& check, const Rehearsal& rehearsal) const;
    /// Whether `check` has passed on any tree in a run that began after `id`. If so, it can pass on these machines.
    [[nodiscard]] bool has_passed_since(const Check& check, RunId id) const;

    void forget_all() { passes_.clear(); }

private:
    struct KnownPass {
        Run run;
        std::shared_ptr<const ObjectSet> objects;
    };

    void start_again(Cycle& cycle, GateTrial& trial, const Run& run);
    void forget_passes(Cycle& cycle, const Check& failed, const Rehearsal& rehearsal);

    Runs* runs_;
    std::vector<KnownPass> passes_;  ///< The latest last.
};

/// Trials that run side by side.
struct GateTrials {
    std::list<GateTrial> all;

    [[nodiscard]] std::size_t runs_under_way() const;
    bool take_result(Cycle& cycle, TrialRunner& runner, const Run& run);
    [[nodiscard]] std::optional<GateTrial> take_ended();
    void cancel(Cycle& cycle, TrialRunner& runner);
};

/// What a search or a queue needs for one step. It must not be kept.
struct GateTools {
    Cycle& cycle;
    TrialRunner& runner;
    /// Merges proposals onto trunk. It leaves out those that no longer apply, which may leave the queue at once.
    std::function<Rehearsal(const ProposalIds&)> rehearse;
};

[[nodiscard]] std::string names_of(std::span<const Check> checks);

}  // namespace ft
