#pragma once

#include <list>

#include "lanes/checks/gate/trial.hpp"
#include "lanes/checks/gate/verdict.hpp"

namespace ft {

/// What a search or a queue needs for one step. It must not be kept.
struct GateTools {
    Cycle& cycle;
    TrialRunner& runner;
    /// Merges proposals onto trunk. It leaves out those that no longer apply.
    std::function<Rehearsal(const ProposalIds&)> rehearse;
};

/// Finds which of some proposals that have failed together is at fault, if any is. It tests their first parts on
/// trunk, beside the batches that are to land.
class GateSearch {
public:
    /// What a step has found out. The search has let go of all these proposals.
    struct Findings {
        ProposalIds cleared;
        ProposalIds returned;
        Refusal refusal;
    };

    GateSearch(ProposalIds suspects, std::vector<Check> checks, std::optional<Run> failure);

    [[nodiscard]] const ProposalIds& suspects() const { return suspects_; }
    [[nodiscard]] std::size_t runs_under_way() const;

    bool take_result(Cycle& cycle, TrialRunner& runner, const Run& run);
    /// Goes by the trials that have ended.
    [[nodiscard]] Findings conclude(const GateTools& tools);
    /// Starts one more trial, if one would help. Returns whether anything has changed.
    bool start_trial(const GateTools& tools);

    /// The proposal has left the queue.
    void drop(Cycle& cycle, TrialRunner& runner, ProposalId id);
    /// The proposal is suspected in another search.
    void stop_relying_on(ProposalId id) { std::erase(passed_, id); }
    void cancel(Cycle& cycle, TrialRunner& runner);

private:
    void narrow(GateTrial trial, Findings& findings);
    void end_needless_trials(Cycle& cycle, TrialRunner& runner);
    void pass_verdict(const GateTools& tools, Findings& findings);
    bool start_split(const GateTools& tools);
    bool start_trial_alone(const GateTools& tools);
    [[nodiscard]] bool is_trunk_known_to_pass(Cycle& cycle, const TrialRunner& runner) const;

    ProposalIds suspects_;
    std::vector<Check> checks_;
    /// Cleared here, and yet to land. Trials include them, since a suspect may fail only with one of them.
    ProposalIds passed_;
    std::list<GateTrial> trials_;  ///< One without own proposals tests trunk.
    CaseAgainst evidence_;
    bool is_last_suspect_on_trial_ = false;
};

}  // namespace ft
