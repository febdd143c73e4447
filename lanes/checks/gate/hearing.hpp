#pragma once

#include "lanes/checks/gate/trial.hpp"
#include "lanes/checks/gate/verdict.hpp"

namespace ft {

/// Tests one suspect alone, and trunk without it, until the runs amount to a verdict.
class Hearing {
public:
    struct Ruling {
        std::optional<Refusal> refusal;     ///< None if the suspect is cleared.
        std::optional<Run> chance_failure;  ///< Of trunk, if the suspect has both failed and passed.
    };

    /// `failure` may have had other proposals in it too.
    Hearing(std::vector<Check> checks, const std::optional<Run>& failure, bool is_known_to_vary);

    [[nodiscard]] const CaseAgainst& evidence() const { return evidence_; }
    [[nodiscard]] std::size_t runs_under_way() const { return trials_.runs_under_way(); }

    void add_own_run(const Run& run) { (run.result.passed() ? evidence_.passes : evidence_.failures).push_back(run); }
    [[nodiscard]] bool needs_own_trial(const Ledger& ledger) const;
    void start_own_trial(const GateTools& tools, Rehearsal suspect_alone);
    /// Returns false if no run of trunk would help now.
    bool start_trunk_trial(const GateTools& tools);

    bool take_result(Cycle& cycle, TrialRunner& runner, const Run& run) {
        return trials_.take_result(cycle, runner, run);
    }
    /// Goes by the trials that have ended.
    [[nodiscard]] std::optional<Ruling> conclude(const GateTools& tools);
    void cancel(Cycle& cycle, TrialRunner& runner) { trials_.cancel(cycle, runner); }

private:
    [[nodiscard]] std::size_t trials_under_way(bool of_trunk) const;
    [[nodiscard]] bool has_tested_trunk() const {
        return evidence_.trunk_passes > 0 || !evidence_.trunk_failures.empty();
    }
    [[nodiscard]] bool is_trunk_known_to_pass(const GateTools& tools) const;

    std::vector<Check> checks_;
    GateTrials trials_;  ///< One without own proposals tests trunk.
    CaseAgainst evidence_;
};

}  // namespace ft
