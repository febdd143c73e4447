#pragma once

#include <set>
#include <utility>
#include <vector>

#include "lanes/proposals/proposal_table.hpp"
#include "lanes/proposals/publisher.hpp"

namespace ft {

/// Moves a branch's proposals from state to state, with all that goes with a move: it tells the stages, passes the news
/// to proposals that build on the moved one, drafts the rows, and collects the answers.
class Lifecycle {
public:
    /// `stages` may still be empty, and must outlive this.
    Lifecycle(const Limits& limits, const StageList& stages) : limits_(&limits), stages_(&stages) {}

    /// Takes up the stored proposals.
    void load(const Ledger& ledger, const Publisher& publisher);

    [[nodiscard]] ProposalTable& table() { return table_; }
    [[nodiscard]] const ProposalTable& table() const { return table_; }

    /// Makes a bare transition, and tells the stages. The methods below add what their transitions need.
    void move(Cycle& cycle, LiveProposal& live, ProposalState to);
    void park(Cycle& cycle, LiveProposal& live, const Stage& stage, Park park);
    /// Has the proposal arrive again, to be judged from the first stage. If it is sealed, only once it is unsealed.
    void release(Cycle& cycle, ProposalId id);
    void release_all(Cycle& cycle, const Stage& parked_at);
    /// Has the proposal wait for a person, and tells its pusher `refusal`.
    void hold(Cycle& cycle, LiveProposal& live, Refusal refusal);
    /// Holds a proposal because the one that it builds on is held.
    void hold_follower(Cycle& cycle, LiveProposal& live);
    /// Tries again after a fault of the server. The pause doubles each time, from a second to about a
    /// minute.
    void retry_later(Cycle& cycle, LiveProposal& live, Refusal refusal);

    /// Signs the proposal's commits onto the trunk of `target`, which is `cycle` or a trial of it.
    [[nodiscard]] Landing seal(Cycle& cycle, Cycle& target, LiveProposal& live, const Cleared& cleared,
                               const Objects& objects);
    /// Takes back a sealed proposal that the publisher does not have, and never will.
    void unseal(Cycle& cycle, ProposalId id);
    /// Ends a sealed proposal whose commits are on the cycle's trunk.
    void land(Cycle& cycle, Landing landing);
    /// Ends a proposal as returned, and with it those that build on it.
    void send_back(Cycle& cycle, ProposalId id, Refusal refusal);

    /// Loads the push if only the journal has it.
    static PreparedPush& push_of(Cycle& cycle, LiveProposal& live);
    /// For a proposal that people will look at: one that is held, or that someone has ordered.
    static void give_subject(Cycle& cycle, LiveProposal& live);
    /// The proposal goes into this cycle's record, if it is still live at the cycle's end.
    void store_soon(ProposalId id) { to_store_.insert(id); }
    void store_marked(Cycle& cycle);

    /// The answer is given once the cycle is durable. `waiter` is left empty.
    void answer(Waiter& waiter, const Outcome& outcome) { answers_.emplace_back(std::exchange(waiter, {}), outcome); }
    /// Tells those who wait for a proposal that it stays queued or held, and why.
    void dismiss_waiters(LiveProposal& live, Refusal why);
    /// The answer to a push of the very commit that another pusher has landed.
    [[nodiscard]] static Outcome landed_by_another(const Waiter& waiter, Cycle& cycle);
    [[nodiscard]] std::vector<std::pair<Waiter, Outcome>> take_answers() { return std::exchange(answers_, {}); }

    /// Has the next cycle look again at whether each proposal is still allowed and wanted.
    void request_sweep() { needs_sweep_ = true; }
    [[nodiscard]] bool needs_sweep() const { return needs_sweep_; }
    [[nodiscard]] bool take_sweep() { return std::exchange(needs_sweep_, false); }
    /// The server is stopping, so nobody is kept waiting any more.
    void close() { is_closing_ = needs_sweep_ = true; }
    [[nodiscard]] bool is_closing() const { return is_closing_; }

private:
    [[nodiscard]] ProposalState state_at_start(const LiveProposal& live, const Publisher& publisher) const;
    [[nodiscard]] LiveProposal end(Cycle& cycle, LiveProposal& live, std::optional<Refusal> refusal);
    /// A follower that has only the earlier commits of a refused proposal may lack the cause, so it is decided alone.
    void release_partial_followers(Cycle& cycle, const LiveProposal& leader);
    void keep_work_of(Cycle& cycle, LiveProposal& live) const;
    void stop_following(Cycle& cycle, LiveProposal& live);
    void store(Cycle& cycle, LiveProposal& live);

    const Limits* limits_;
    const StageList* stages_;
    ProposalTable table_;
    std::set<ProposalId> to_store_;
    std::vector<std::pair<Waiter, Outcome>> answers_;
    bool needs_sweep_ = false;
    bool is_closing_ = false;
};

}  // namespace ft
