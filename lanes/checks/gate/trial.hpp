#pragma once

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

    [[nodiscard]] bool has_ended() const { return running.empty(); }
    [[nodiscard]] bool has_passed() const { return has_ended() && !failure; }
    [[nodiscard]] bool has(ProposalId id) const { return std::ranges::count(rehearsal.proposals, id) > 0; }
    void drop(ProposalId id) {
        std::erase(rehearsal.proposals, id);
        std::erase(own, id);
    }
};

/// Makes the trials of one queue, and spares them the runs whose passes are known.
class TrialRunner {
public:
    enum class Passes { reused, made_anew };

    explicit TrialRunner(Runs& runs) : runs_(&runs) {}

    /// A rehearsal without proposals is trunk itself.
    [[nodiscard]] GateTrial start(Cycle& cycle, Rehearsal rehearsal, ProposalIds own, std::span<const Check> checks,
                                  Passes passes = Passes::reused);
    /// Returns whether `run` is one of the trial's. A failure ends the trial.
    bool take_result(Cycle& cycle, GateTrial& trial, const Run& run);
    void cancel(Cycle& cycle, GateTrial& trial);

    /// A pass of `check` that holds for the rehearsal's tree.
    [[nodiscard]] std::optional<Run> pass_for(Cycle& cycle, const Check& check, const Rehearsal& rehearsal) const;
    /// Whether `check` has passed on any tree in a run that began after `id`. If so, it can pass on these machines.
    [[nodiscard]] bool has_passed_since(const Check& check, RunId id) const;
    void forget(Cycle& cycle, const Run& pass);
    void forget_all() { passes_.clear(); }

private:
    struct KnownPass {
        Run run;
        std::shared_ptr<const ObjectSet> objects;
    };

    Runs* runs_;
    std::vector<KnownPass> passes_;  ///< The latest last.
};

/// The policy's own form of a check that the gate may run on only some tests.
[[nodiscard]] Check with_every_test(const Check& check, const Policy& policy);
[[nodiscard]] std::string names_of(std::span<const Check> checks);

}  // namespace ft
