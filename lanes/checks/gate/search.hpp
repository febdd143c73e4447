#pragma once

#include "lanes/checks/gate/hearing.hpp"

namespace ft {

/// Finds which of some proposals that have failed together is at fault, if any is. It tests their first parts on
/// trunk, beside the batches that are to land, and gives the last suspect a hearing.
///
/// One pass clears a part unless a steady test has failed, since that part may have made the test flaky. It is then
/// *doubted* until the failure is explained. If the last suspect passes alone, the run that failed is made again: in
/// case it fails once more, the search starts over, and takes several passes to clear a part.
class GateSearch {
public:
    /// What a step has found out. The search has let go of all these proposals.
    struct Findings {
        ProposalIds cleared;
        ProposalIds returned;
        Refusal refusal;
        std::optional<Run> chance_failure;  ///< Its tests are flaky with `cleared`.
    };

    /// A run that has failed. A restart loses the objects of its tree.
    struct Failure {
        Run run;
        std::shared_ptr<const ObjectSet> objects;
    };

    GateSearch(ProposalIds suspects, std::vector<Check> checks, std::optional<Failure> failure, const Ledger& ledger);
    /// After a restart, with what `evidence` gave.
    [[nodiscard]] static GateSearch resume(ProposalIds suspects, std::vector<Check> checks,
                                           std::span<const RunId> evidence, const Ledger& ledger);

    /// The doubted proposals and the suspects, in order.
    [[nodiscard]] ProposalIds proposals() const;
    /// The failure, and then the runs of a lone suspect's hearing.
    [[nodiscard]] std::vector<RunId> evidence() const;
    [[nodiscard]] std::size_t runs_under_way() const;

    bool take_result(Cycle& cycle, TrialRunner& runner, const Run& run);
    /// Goes by the trials that have ended.
    [[nodiscard]] Findings conclude(const GateTools& tools);
    /// Starts one more trial, if one would help. Returns whether anything has changed.
    bool start_trial(const GateTools& tools);

    /// The proposal has left the queue.
    void drop(Cycle& cycle, TrialRunner& runner, ProposalId id);
    /// The proposal is suspected in another search.
    void stop_relying_on(ProposalId id) { std::erase(cleared_, id); }
    void cancel(Cycle& cycle, TrialRunner& runner);

private:
    /// What a part's passing takes, and what it leads to.
    enum class Standard { one_pass_clears, one_pass_leaves_doubt, several_passes_clear };

    void take_failure(Failure failure, const Ledger& ledger);
    void narrow(GateTrial part, Ledger& ledger);
    void end_needless_trials(Cycle& cycle, TrialRunner& runner);
    Hearing& open_hearing();
    void conclude_hearing(const GateTools& tools, Findings& findings);
    void clear_all(Ledger& ledger, Findings& findings);
    void repeat_failure(const GateTools& tools);
    void start_over(const GateTools& tools);
    bool start_split(const GateTools& tools);
    void start_part(const GateTools& tools, std::size_t count);
    bool start_in_hearing(const GateTools& tools);

    ProposalIds cleared_;  ///< Yet to land. Parts are tested with them, since a suspect may fail only with one of them.
    ProposalIds doubted_;
    ProposalIds suspects_;
    std::vector<Check> checks_;
    std::optional<Failure> failure_;
    Standard standard_ = Standard::one_pass_clears;
    bool has_marked_doubts_ = false;
    bool is_known_to_vary_ = false;  ///< One tree has both passed and failed.
    GateTrials parts_;
    std::optional<Hearing> hearing_;
    GateTrials repeats_;  ///< Of `failure_`; one at most.
};

}  // namespace ft
