#pragma once

#include "lanes/proposals/pipeline.hpp"

namespace ft {

/// A push on its way to the writer.
struct Arrival {
    std::unique_ptr<PreparedPush> push;
    Waiter waiter;
};

/// Makes pushes into live proposals, and puts arrived proposals in their lanes.
class Admission {
public:
    Admission(const Limits& limits, const StageList& stages, Lifecycle& lifecycle, const Pipeline& pipeline)
        : limits_(&limits), stages_(&stages), lifecycle_(&lifecycle), pipeline_(&pipeline) {}

    /// Makes a new proposal, unless the push repeats one that is live or has landed. Returns whether the pusher now
    /// waits for a verdict, rather than having its answer.
    bool admit(Cycle& cycle, Arrival& arrival);
    /// For a commit of the server's own, whose outcome nobody waits for.
    void admit_unattended(Cycle& cycle, std::unique_ptr<PreparedPush> push);
    /// Ends a proposal, unless it is sealed. `waiter` gets its outcome.
    void withdraw(Cycle& cycle, ProposalId id, Waiter& waiter);
    /// Takes each arrived proposal, and each whose retry is due, to its lane or behind the proposal that it builds on.
    void queue_arrived(Cycle& cycle);

private:
    /// Why `submission` may not become a proposal, if it may not. It `replaces` one that is live on its topic.
    [[nodiscard]] std::optional<Refusal> refusal_of_new(const Ledger& ledger, const Submission& submission,
                                                        bool replaces) const;
    /// Returns `old`, of which `push` is about to become the next revision.
    void replace(Cycle& cycle, LiveProposal& old, PreparedPush& push, ProposalId by);
    [[nodiscard]] bool join(Cycle& cycle, LiveProposal& live, Arrival& arrival);
    void queue(Cycle& cycle, LiveProposal& live);
    [[nodiscard]] ProposalId find_leader(ProposalId id, std::span<const Oid> commits);
    void follow(Cycle& cycle, LiveProposal& live, const LiveProposal& leader);

    const Limits* limits_;
    const StageList* stages_;
    Lifecycle* lifecycle_;
    const Pipeline* pipeline_;
};

}  // namespace ft
