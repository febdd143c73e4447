#pragma once

#include <expected>
#include <span>

#include "lanes/proposals/lifecycle.hpp"

namespace ft {

/// What trunk would be with some proposals landed.
struct Rehearsal {
    std::vector<ProposalId> proposals;
    Oid tree;
    std::shared_ptr<const ObjectSet> objects;  ///< What `tree` needs beyond the repository.
};

/// Takes a proposal through screening, validation and every stage. It alone can clear one for sealing.
class Pipeline {
public:
    Pipeline(const Context& context, const StageList& stages, Lifecycle& lifecycle)
        : context_(&context), stages_(&stages), lifecycle_(&lifecycle) {}

    /// Judges a proposal against the cycle's trunk, and publishes, parks, holds or returns it.
    void decide(Cycle& cycle, LiveProposal& live, Publisher& publisher);

    /// Judges a waiting proposal again, against `trial`, a trial of `cycle`. Its state stays as it is.
    [[nodiscard]] std::optional<Cleared> clear_on_trial(Cycle& cycle, Cycle& trial, LiveProposal& live);
    /// Clears each proposal on top of those before it. If any does not pass, it clears none.
    [[nodiscard]] std::vector<Cleared> clear_together(Cycle& cycle, std::span<const ProposalId> ids);
    /// Lands in a trial the proposals that pass every stage, each on top of those before it. A follower needs its
    /// leader among those. A parked proposal that does not pass on trunk itself is released, to get its verdict in the
    /// usual way.
    [[nodiscard]] Rehearsal rehearse(Cycle& cycle, std::span<const ProposalId> ids);

    /// Refuses a waiting proposal that no longer applies to the cycle's trunk. Its state stays as it is.
    [[nodiscard]] Refusable<void> check_applies(Cycle& cycle, LiveProposal& live) const;
    /// Makes sure that the push is measured against the cycle's trunk.
    [[nodiscard]] Refusable<void> measure(Cycle& cycle, PreparedPush& push) const;
    /// Refuses a pusher whose token or key has been revoked.
    [[nodiscard]] Refusable<void> check_access(const Pusher& pusher) const;
    /// Whether a refusal stands for a fault of the server, and says nothing about the proposal.
    [[nodiscard]] static bool is_server_fault(const Refusal& refusal) { return refusal.code == Code::busy; }

private:
    /// Why a proposal goes no further. `stage` is null if validation itself refuses it.
    struct Stop {
        Conclusion verdict;
        Stage* stage = nullptr;
    };
    using Judge = Conclusion (Stage::*)(Evaluation&);
    using Passage = std::expected<void, Stop>;

    [[nodiscard]] Passage evaluate(Evaluation& evaluation) const;
    [[nodiscard]] Passage ask_stages(Judge judge, Evaluation& evaluation) const;
    [[nodiscard]] Refusable<void> screen(Evaluation& evaluation) const;
    [[nodiscard]] Refusable<void> validate(Evaluation& evaluation) const;
    [[nodiscard]] static Refusable<void> screen_result(Evaluation& evaluation);
    [[nodiscard]] std::optional<Cleared> judge_on_trial(Cycle& trial, LiveProposal& live, PreparedPush& push) const;
    /// Clears the proposal against `trial`, and lands it there.
    [[nodiscard]] std::optional<Cleared> add_to_trial(Cycle& cycle, Cycle& trial, LiveProposal& live);
    [[nodiscard]] bool builds_on_another(const LiveProposal& live, const PreparedPush& push) const;
    void carry_out(Refusal refusal, Evaluation& evaluation, LiveProposal& live);
    [[nodiscard]] Refusal refusal_for_fault(Cycle& cycle, const PreparedPush& push, const Fault& fault) const;

    const Context* context_;
    const StageList* stages_;
    Lifecycle* lifecycle_;
};

}  // namespace ft
