#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lanes/checks/gate/queue.hpp"

namespace ft {

/// Parks a proposal until the checks that it touches have passed on the tree that is to land; docs/use/checks.md has
/// the rules. Proposals that need the same checks share a queue, and are tested together. A proposal that builds on
/// one in a queue *rides* there too, without being parked.
class GateStage final : public BatchStage {
public:
    /// Takes up the searches for a failing proposal that `ledger` has.
    GateStage(const Ledger& ledger, Lifecycle& lifecycle, Pipeline& pipeline, Runs& runs, FlakeStage& flakes);

    [[nodiscard]] Conclusion judge_validated(Evaluation& evaluation) override;
    void on_parked(Evaluation& evaluation) override;
    void on_moved(Cycle& cycle, const LiveProposal& live) override;
    void on_run_finished(Cycle& cycle, const Run& run) override;
    void on_trunk_set() override { wake(); }
    void begin_cycle(Cycle& cycle) override { follow_trunk(cycle); }
    void end_cycle(Cycle& cycle) override;
    [[nodiscard]] std::optional<Park> find_parked(ProposalId id) const override;

    [[nodiscard]] std::vector<Cleared> take_batch(Cycle& cycle, std::size_t proposals_max, bool may_land) override;
    [[nodiscard]] bool has_work() const override;
    [[nodiscard]] bool has_passed() const override;
    [[nodiscard]] bool has_passed(ProposalId id) const override {
        return places_.contains(id) && is_ready(*places_.at(id).slot);
    }
    void wake() override;

private:
    /// A queue, and how it stands among the others.
    struct Slot {
        GateQueue queue;
        /// Set once another queue's landing has spoilt a pass. Queues that share a check then let this one go first.
        std::optional<std::uint64_t> goes_first_since;
        bool is_due = true;
    };

    struct Place {
        Slot* slot = nullptr;
        bool is_rider = false;
    };

    /// A rehearsal that may land as it is.
    struct Passed {
        Rehearsal trial;
        std::vector<Run> runs;
    };

    void follow_trunk(Cycle& cycle);
    void join(Slot& slot, ProposalId id, std::uint32_t rank, bool is_rider);
    void leave(Cycle& cycle, ProposalId id, bool has_landed);
    [[nodiscard]] bool stays(const LiveProposal& live) const;
    [[nodiscard]] bool is_tested(const Evaluation& evaluation, const std::vector<Check>& needed) const;
    [[nodiscard]] GateTools tools_for(GateQueue& queue, Cycle& cycle);
    /// The queue's first batch, if its passes hold on the trunk of today.
    [[nodiscard]] std::optional<Passed> take_passed(Slot& slot, Cycle& cycle, std::size_t proposals_max);
    [[nodiscard]] std::vector<Cleared> clear_batch(Cycle& cycle, Passed passed);
    [[nodiscard]] bool is_ready(const Slot& slot) const;

    Lifecycle* lifecycle_;
    Pipeline* pipeline_;
    Runs* runs_;
    FlakeStage* flakes_;
    std::vector<Check> checks_;
    std::map<std::string, Slot> slots_;  ///< By the key of the queue's row.
    std::unordered_map<ProposalId, Place> places_;
    std::uint64_t priority_claims_ = 0;
    /// Set only while the pipeline rehearses for this queue.
    const GateQueue* rehearsing_ = nullptr;
    /// Set only while `clear_batch` has the pipeline clear this batch.
    std::optional<Passed> passed_;
    bool was_paused_;
    std::vector<std::string> braked_;
};

}  // namespace ft
