#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lanes/checks/runs.hpp"
#include "lanes/proposals/pipeline.hpp"

namespace ft {

/// Parks a proposal until the checks that it touches have passed on the tree that is to land; docs/use/checks.md has
/// the rules. Proposals that need the same checks share a queue, and are tested together. No queue waits for another.
class GateStage final : public BatchStage {
public:
    /// Takes up the searches for a failing proposal that `ledger` has.
    GateStage(const Ledger& ledger, Lifecycle& lifecycle, Pipeline& pipeline, Runs& runs);

    [[nodiscard]] Conclusion judge_validated(Evaluation& evaluation) override;
    void on_parked(Evaluation& evaluation) override;
    void on_moved(Cycle& cycle, const LiveProposal& live) override;
    void on_run_finished(Cycle& cycle, const Run& run) override;
    void on_trunk_set() override { wake(); }
    void begin_cycle(Cycle& cycle) override { follow_trunk(cycle); }
    void end_cycle(Cycle& cycle) override { follow_trunk(cycle); }
    [[nodiscard]] std::optional<Park> find_parked(ProposalId id) const override;

    [[nodiscard]] std::vector<Cleared> take_batch(Cycle& cycle, std::size_t proposals_max, bool may_land) override;
    [[nodiscard]] bool has_work() const override;
    [[nodiscard]] bool has_passed() const override;
    [[nodiscard]] bool has_passed(ProposalId id) const override {
        return places_.contains(id) && places_.at(id).queue->has_passed;
    }
    void wake() override;

private:
    /// A rehearsal that may land as it is.
    struct Passed {
        Rehearsal trial;
        std::vector<Run> runs;
    };

    struct KnownRun {
        Run run;
        std::shared_ptr<const ObjectSet> objects;
    };

    /// The proposals that need the same checks. The members in `fields` outlast a restart.
    struct Queue {
        std::vector<Check> policy;  ///< All the checks of the gate when it was made.
        std::vector<Check> checks;
        /// Proposals that have failed together, so one of them is at fault.
        std::vector<ProposalId> suspects;
        std::uint32_t failures = 0;  ///< In this search.

        std::string key;  ///< Of its row.
        std::vector<ProposalId> waiting;
        std::vector<ProposalId> on_trial;
        std::shared_ptr<const ObjectSet> trial_objects;
        std::vector<RunId> running;
        std::vector<KnownRun> passes;
        std::optional<KnownRun> failure;
        /// Set once another queue's landing has spoilt a pass. Queues that share a check then let this one go first.
        std::optional<std::uint64_t> goes_first_since;
        bool is_due = true;
        bool has_passed = false;  ///< The last trial needed no more runs.

        static auto fields(auto& self) { return std::tie(self.policy, self.checks, self.suspects, self.failures); }
    };

    struct Place {
        Queue* queue = nullptr;
        std::uint32_t rank = 0;
    };

    void follow_trunk(Cycle& cycle);
    [[nodiscard]] bool is_tested(const Evaluation& evaluation, const std::vector<Check>& needed) const;
    [[nodiscard]] std::vector<Cleared> clear_batch(Cycle& cycle, Passed passed);
    /// Starts the queue's next runs, or returns to its pusher a proposal that has failed. Gives a trial that needs no
    /// more runs.
    [[nodiscard]] std::optional<Passed> step(Queue& queue, Cycle& cycle, std::size_t proposals_max);
    bool settle_failure(Queue& queue, Cycle& cycle);
    void start_runs(Queue& queue, const Rehearsal& trial, const std::vector<Check>& checks, Cycle& cycle);
    void end_trial(Queue& queue, Cycle& cycle);
    [[nodiscard]] bool must_yield(const Queue& queue) const;
    static void save(Queue& queue, Cycle& cycle);

    Lifecycle* lifecycle_;
    Pipeline* pipeline_;
    Runs* runs_;
    std::vector<Check> checks_;
    std::map<std::string, Queue> queues_;
    std::unordered_map<ProposalId, Place> places_;
    std::uint64_t priority_claims_ = 0;
    /// Set only while `clear_batch` has the pipeline clear this batch.
    std::optional<Passed> passed_;
    bool was_paused_;
    std::vector<std::string> braked_;
};

}  // namespace ft
