#pragma once

#include "lanes/proposals/pipeline.hpp"
#include "lanes/upstream/outbox.hpp"
#include "lanes/work/intent_service.hpp"

namespace ft {

/// Lands proposals through an upstream, whose ref is then the commit point, and takes up what others have put there.
/// Ready proposals are sealed in a cycle that is set aside and pushed; a later cycle absorbs it.
class UpstreamPublisher final : public Publisher {
public:
    UpstreamPublisher(const Context& context, const Ledger& ledger, OperationSlot& slot, Lifecycle& lifecycle,
                      Pipeline& pipeline, BatchStage& batches, IntentService& intents);

    [[nodiscard]] const Outbox& outbox() const { return outbox_; }
    /// None makes this server the source of truth.
    [[nodiscard]] Result<void> set_upstream(Cycle& cycle, const std::optional<UpstreamSettings>& settings);
    void fetch_soon() { outbox_.fetch_soon(); }
    /// For each cycle of a protected branch: takes up the upstream that trunk has.
    void follow_trunks_settings(Cycle& cycle);
    /// In pull-request mode: `main` is the tip of the branch that pull requests go to, and is in the repository.
    [[nodiscard]] Result<void> follow_main(Cycle& cycle, const Oid& main);
    /// For the cycle that sets trunk to the upstream's rewritten one.
    void accept_rewrite(Cycle& cycle, const std::string& by);
    /// `on_report` and `begin_cycle` are in reports.cpp.
    void on_report(Cycle& cycle, const UpstreamReport& report);

    void publish(Cycle& cycle, LiveProposal& live, const Cleared& cleared, const Objects& objects) override;
    void begin_cycle(Cycle& cycle) override;
    void end_cycle(Cycle& cycle) override;
    void take_effects(Effects& effects) override { effects.upstream_operation = outbox_.take_operation(); }
    [[nodiscard]] std::optional<Time> next_due(const Ledger& ledger) const override;
    void hurry() override { outbox_.hurry(); }
    [[nodiscard]] bool is_sending() const override { return outbox_.is_under_way(); }
    [[nodiscard]] bool has_sealed(ProposalId id) const override;
    void on_trunk_set(const Ledger& ledger) override;

private:
    [[nodiscard]] std::vector<ProposalId> ready() const;
    void take_settings(Cycle& cycle, const std::optional<UpstreamSettings>& settings);
    void validate_ready_again(Cycle& cycle);
    void seal_cycle(Cycle& cycle, const std::vector<Cleared>& batch);
    /// Returns the proposals of the dropped cycle.
    std::vector<ProposalId> drop_sealed_cycle(Cycle& cycle);
    void adopt(Cycle& cycle, const Oid& commit);
    void tell_of_problem(Cycle& cycle, ProposalId id, const Error& problem);
    void tell_all_of_problem(Cycle& cycle, const Error& problem);

    const Context* context_;
    Lifecycle* lifecycle_;
    Pipeline* pipeline_;
    BatchStage* batches_;
    IntentService* intents_;
    Outbox outbox_;
    bool trunk_was_set_ = false;
};

}  // namespace ft
