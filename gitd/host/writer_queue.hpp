#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <set>

#include "gitd/host/hosting.hpp"
#include "lanes/writer/writer.hpp"

namespace ft {

/// Owns one repository's writer, and has two jobs on a shared pool, each on one thread at a time. *Drafting* runs the
/// writer's tasks and cycles, and *committing* takes the drafted cycles to the journal in order and gives their
/// answers. So one cycle is drafted while the last is synced. Only gitd/host uses it; other folders use the commands
/// and snapshots that are built on it. Safe to call from any thread.
class WriterQueue {
public:
    using WriterTask = std::move_only_function<void(Writer&)>;

    /// `repository` owns this, and is kept alive while there are tasks. Publishes the writer's first head to it.
    WriterQueue(Repository& repository, Hosting& hosting);

    /// Gives `task` the writer, after all that was posted before and when no cycle is in flight, so it sees only what
    /// is durable. Cycles then run for as long as the writer has work.
    void post(WriterTask task) { enqueue({std::move(task), false}); }
    /// Hands a push to the writer, which may take it up while cycles are in flight.
    void post_push(std::unique_ptr<PreparedPush> push, Reply reply, Progress progress);
    /// As `post`, for work that has a result.
    template <typename Work>
    auto submit(Work work) {
        std::packaged_task<std::invoke_result_t<Work, Writer&>(Writer&)> task(std::move(work));
        auto result = task.get_future();
        post(std::move(task));
        return result;
    }
    /// Blocks until `work` has had the writer, between two cycles, and returns its result.
    template <typename Work>
    auto ask(Work work) {
        return submit(std::move(work)).get();
    }
    /// Names the branch that a command is for, once the writer is at hand.
    using FindBranch = std::function<std::string(Writer&)>;

    [[nodiscard]] static FindBranch on(std::string branch) {
        return [branch = std::move(branch)](Writer& /*writer*/) { return branch; };
    }
    [[nodiscard]] static FindBranch on(ProposalId id) {
        return [id](Writer& writer) { return writer.branch_of(id); };
    }

    /// Runs `command` at the start of the branch's next cycle, and blocks until that is durable or has failed. Returns
    /// the command's result. The branch is trunk unless `where` says otherwise.
    template <typename Command>
    [[nodiscard]] auto commit(Command command, const FindBranch& where = on("")) {
        std::invoke_result_t<Command, Cycle&, Branch&> made;
        auto committed = run_and_wait(
            [&](Cycle& cycle, Branch& branch) {
                return (made = command(cycle, branch)) ? Result<void>{} : pass_on(made);
            },
            where);
        return committed ? made : pass_on(committed);
    }
    /// As `commit`, for a command that needs only the cycle's `IntentEditor`.
    template <typename Edit>
    [[nodiscard]] auto edit_intents(Edit edit) {
        return commit([&](Cycle& cycle, Branch& /*branch*/) {
            IntentEditor editor = writer_.repository().intents.editor(cycle);
            return edit(editor);
        });
    }
    /// Runs `command` at the start of the next cycle, and does not wait.
    void start(std::move_only_function<void(Cycle&, Branch&)> command, FindBranch where = on(""));

    /// Has the writer notice a new term, and take up the work that it has stored.
    void wake();
    /// Blocks until the tasks posted so far, and the cycle that they cause, are over.
    void finish_due_cycle();
    /// Blocks only while a task is running or a cycle is in flight.
    void wait_for_running_cycle() { std::ignore = lock_when_settled(); }
    /// Gives `answers`, on another thread if they are many.
    void give(std::vector<Answer> answers);
    void renew_leases(const std::string& pusher);
    /// Applies a record that another node has committed. The writer reads its state afresh before its next task.
    void follow(const SharedRecord& record, const JournalPlace& place);

    /// The last cycle failed, and what the writer has stored waits for a retry.
    [[nodiscard]] bool stalled() const { return stalled_; }
    /// The node's term in which the writer last read its state. Only a task that has the writer may call `term` or
    /// `publish`.
    [[nodiscard]] std::uint64_t term() const { return term_; }
    /// Shows the writer's present head to the repository's readers.
    void publish();
    /// As `publish`, where no proposal has changed.
    void publish_head();

private:
    struct QueuedTask {
        WriterTask task;
        bool may_overlap_cycles = false;
    };
    struct CycleInFlight {
        DraftedCycle drafted;
        std::optional<UpstreamSettings> upstream;
        std::uint64_t term = 0;
        std::uint64_t landings = 0;
        std::chrono::steady_clock::time_point started;
    };
    /// What the drafting thread takes up at once.
    struct Round {
        std::size_t committed = 0;  ///< Cycles that the writer has yet to be told are durable.
        std::vector<DraftedCycle> lost;
        std::optional<Error> failure;
        std::vector<WriterTask> tasks;
        bool has_cycles_in_flight = false;
    };

    [[nodiscard]] Result<void> run_and_wait(WriterCommand command, const FindBranch& where);
    [[nodiscard]] std::unique_lock<std::mutex> lock_when_settled();
    void enqueue(QueuedTask task);
    void run_on_pool(void (WriterQueue::*job)());

    /// `may_draft` and `claim_drafting` need `mutex_`.
    [[nodiscard]] bool may_draft() const;
    [[nodiscard]] bool claim_drafting();
    void draft_rounds();
    [[nodiscard]] Round take_round();
    void work_round(Round round);
    [[nodiscard]] bool has_work() const;
    void start_over();
    void draft_cycle();
    void finish_failure(CycleResult result);
    void set_alarm();

    void commit_cycles();
    [[nodiscard]] Result<void> commit_cycle(CycleInFlight& cycle);
    void start_effects(Effects effects, std::uint64_t term);

    Repository* repository_;
    Hosting* hosting_;

    std::mutex writer_mutex_;  ///< Held during a round and during `follow`. Guards the next three members.
    Writer writer_;
    std::set<Time> alarms_;  ///< The times for which an alarm is set.
    bool writer_is_stale_ = false;
    std::atomic<std::uint64_t> term_;
    std::atomic<bool> stalled_{false};

    std::mutex mutex_;  ///< Guards the rest.
    std::condition_variable settled_;
    std::deque<QueuedTask> tasks_;
    /// Oldest first. The committing thread alone uses the first one, without the lock.
    std::deque<CycleInFlight> in_flight_;
    std::size_t committed_ = 0;
    std::optional<Error> failure_;  ///< Of the first of `in_flight_`. Nothing more is committed while it is set.
    bool wants_round_ = false;      ///< The writer may have work though no task has come.
    bool is_drafting_ = false;
    bool is_committing_ = false;
};

}  // namespace ft
