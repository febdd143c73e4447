#pragma once

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "lanes/land/ref_moves.hpp"
#include "lanes/writer/drafted_cycle.hpp"
#include "lanes/writer/loaded_branches.hpp"
#include "lanes/writer/unsynced_records.hpp"

namespace ft {

/// Trunk is set, rather than landed on, by an import or by an admin who accepts a tip that was moved from outside.
struct TrunkReset {
    Oid tip;
    std::vector<RefMove> moves;  ///< They go in the same record, and include trunk's.
    std::string by;              ///< Named in the event. May be empty.
    WriterCommand also;          ///< Drafts more of that record, and changes nothing in memory. May be null.
    std::string branch;          ///< The protected branch that is set in place of trunk, if any.
};

/// The one writer of a repository. It drafts cycles: each takes in what has come for one branch, and has that branch's
/// pipeline decide the queued proposals. Branches take turns, and trunk's name is empty. Its host commits them in
/// order, and meanwhile may call `submit` and draft further cycles. Any other call must wait until no cycle is in
/// flight, or it would see what may never be. It is not thread-safe.
class Writer {
public:
    /// Takes up the proposals that were live when the last writer stopped.
    explicit Writer(Context context);

    /// As of the last drafted cycle, and as seen from trunk.
    [[nodiscard]] const Head& head() const { return head_; }
    [[nodiscard]] RepositoryState& repository() { return repository_; }
    [[nodiscard]] const Branch& trunk() { return branches_.trunk().branch; }
    /// Null unless `name` is trunk's or a protected branch's. It lasts until the next cycle is drafted.
    [[nodiscard]] const LoadedBranch* branch(const std::string& name) { return branches_.find(name); }
    /// The live proposals of all branches.
    [[nodiscard]] std::map<ProposalId, const LiveProposal*> proposals() const;
    [[nodiscard]] const LiveProposal* find_proposal(ProposalId id) const;
    /// Trunk's name if the proposal is not live.
    [[nodiscard]] std::string branch_of(ProposalId id) const;

    /// The calls from `submit` to `close` take effect in the next cycle.
    void submit(std::unique_ptr<PreparedPush> push, Reply reply, Progress progress = {});
    /// `reply` gets the proposal's outcome, which is `withdrawn` unless it was decided first.
    void withdraw(ProposalId id, const Pusher& by, Reply reply);
    /// `done` may be null. It fails at once if `branch` is not protected.
    void run(WriterCommand command, Done done = {}, const std::string& branch = {});
    /// Does nothing if the run has been cancelled.
    void on_run_finished(RunId id, RunResult result);
    /// None drops the report, as when another leader may have been to the upstream since the operation began.
    void on_upstream_operation_ended(std::optional<UpstreamReport> report);
    /// Returns every live proposal whose pusher has lost its access, and has each stage drop what is no longer wanted.
    void sweep();
    /// From now on nobody is kept waiting, because the server is stopping.
    void close() { branches_.close(); }

    /// Whether something has been asked of the writer that takes a cycle.
    [[nodiscard]] bool has_callers() const;
    /// False also after a failed cycle, until something new comes or `retry` is called.
    [[nodiscard]] bool has_work() const;
    /// When the writer will have work though nothing new comes.
    [[nodiscard]] std::optional<Time> next_due() const;
    [[nodiscard]] bool stalled() const { return stalled_; }
    void retry() { stalled_ = false; }

    /// Decides what is waiting, on top of the cycles that are in flight.
    [[nodiscard]] DraftedCycle draft_cycle();
    /// The oldest cycle in flight is durable.
    void on_committed();
    /// The oldest cycle in flight has failed, and `lost` is that one with every later one. The writer goes back to what
    /// is durable, and tells everyone who waits what is true without them.
    [[nodiscard]] CycleResult on_failed(std::vector<DraftedCycle> lost, const Error& error);
    /// Takes up the state afresh, as a new writer would, because another may have written to it. Those who wait are
    /// told `why`. With `is_settled`, no record of an earlier cycle can still turn up.
    [[nodiscard]] CycleResult start_over(const Error& why, bool is_settled);
    // In ref_edits.cpp. Each takes effect at once.

    /// `objects` has all that the new tip reaches.
    [[nodiscard]] Result<void> set_trunk(TrunkReset reset, const Objects& objects);
    /// Commits `edits` as one record. None may move a branch that is open.
    [[nodiscard]] Result<void> edit_refs(std::vector<RefEdit> edits);

private:
    /// Returns whether the cycle ends its branch.
    bool draft_for(LoadedBranch& loaded, Cycle& cycle);
    static void take_in(LoadedBranch& loaded, Cycle& cycle);
    void serve_intents(Cycle& cycle);
    /// Has the protected branches follow what a cycle of trunk has changed.
    void follow_trunk(Cycle& cycle, bool had_commands);
    void take_head(LoadedBranch& loaded, const Head& head);
    /// Announces the moves of `reset`, and has the protected branches follow a new trunk.
    void record_reset(const TrunkReset& reset, Cycle& cycle) const;
    void take_answers_and_effects(LoadedBranch& loaded, DraftedCycle& drafted);

    // In failed_cycles.cpp, with `on_failed` and `start_over`.
    void read_state_again();
    static void take_callers(LoadedBranch& loaded, std::vector<Waiter>& waiters, std::vector<PendingAnswer>& others);
    [[nodiscard]] Outcome outcome_after_failure(const Waiter& waiter, const Error& error);

    UnsyncedRecords unsynced_;
    Context context_;  ///< It reads through `unsynced_`.
    Head head_;
    RepositoryState repository_;
    LoadedBranches branches_;
    std::shared_ptr<const Policy> followed_policy_;  ///< The one by which branches were last opened and closed.
    /// The pushed heads of cycles whose records may or may not have reached the disk. Only a new start can tell.
    std::set<Oid> unsettled_;
    bool stalled_ = false;
};

}  // namespace ft
