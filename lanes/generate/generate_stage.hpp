#pragma once

#include <map>

#include "lanes/checks/runs.hpp"
#include "lanes/generate/regeneration.hpp"
#include "lanes/generate/waiting_line.hpp"
#include "lanes/proposals/lifecycle.hpp"

namespace ft {

/// Parks a proposal while the policy's generators make their files again on the merged tree, and puts the results in
/// place of the placeholders; docs/use/generated-files.md has the rules.
///
/// A proposal's first run holds up nobody. Once a landing has spoilt its result it joins a line, and all that would
/// spoil the next one wait behind it. Nothing here is stored: after a restart the files are made again.
class GenerateStage final : public Stage {
public:
    /// A proposal keeps its place in the line while `gate` has it.
    GenerateStage(const Context& context, Lifecycle& lifecycle, Runs& runs, const Stage& gate)
        : context_(&context), lifecycle_(&lifecycle), runs_(&runs), gate_(&gate) {}

    [[nodiscard]] Conclusion judge_merged(Evaluation& evaluation) override;
    void on_parked(Evaluation& evaluation) override;
    void on_moved(Cycle& cycle, const LiveProposal& live) override;
    void on_run_finished(Cycle& cycle, const Run& run) override;
    void begin_cycle(Cycle& cycle) override { release_freed(cycle); }
    void end_cycle(Cycle& cycle) override { release_freed(cycle); }
    [[nodiscard]] std::optional<Time> next_due() const override {
        return has_line_moved_ ? std::optional(Time{}) : std::nullopt;
    }

private:
    /// The latest run of one generator for one proposal.
    struct Attempt {
        std::string input_key;
        RunId run = RunId::none;
        MadeFiles files;               ///< Until the run has passed, only the lockfiles that it started from.
        std::optional<Evidence> pass;  ///< None until the run has passed.
        std::uint32_t number = 0;
    };
    /// By the generator's place in the policy.
    using Attempts = std::map<std::size_t, Attempt>;

    /// How far the results at hand take a proposal.
    struct Plan {
        GeneratorSet disturbed;
        std::vector<Evidence> passes;
        std::optional<std::size_t> next;  ///< The first generator that has to run.
        std::string next_input_key;
        ProposalId waits_for = ProposalId::none;
    };

    [[nodiscard]] Plan apply_results(Evaluation& evaluation, Regeneration& regeneration) const;
    [[nodiscard]] const Attempt* find_attempt(ProposalId id, std::size_t generator) const;
    [[nodiscard]] Conclusion wait_for_run(Evaluation& evaluation, std::size_t generator) const;
    void start_run(Evaluation& evaluation, const Plan& plan, Regeneration& regeneration);
    [[nodiscard]] bool is_running(ProposalId id) const;
    [[nodiscard]] bool is_about_to_land(const LiveProposal& live) const;
    void drop_idle_results();
    void release_freed(Cycle& cycle);

    const Context* context_;
    Lifecycle* lifecycle_;
    Runs* runs_;
    const Stage* gate_;
    /// The policy's generators when a proposal was last parked. The places in `attempts_` and `line_` are theirs.
    std::vector<Generator> generators_;
    std::map<ProposalId, Attempts> attempts_;
    WaitingLine line_;
    bool has_line_moved_ = false;
};

}  // namespace ft
