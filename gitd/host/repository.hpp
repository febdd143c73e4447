#pragma once

#include <future>
#include <memory>
#include <shared_mutex>

#include "gitd/host/facilities.hpp"
#include "gitd/host/held_refs.hpp"
#include "gitd/host/shown_tips.hpp"
#include "gitd/host/watchers.hpp"
#include "gitd/store/repack.hpp"
#include "hooks/events/activity.hpp"
#include "hooks/screen/trunk_screen.hpp"

namespace ft {

struct RepositorySettings {
    std::string name;
    std::uint64_t id = 0;  ///< Never used twice, so a new repository inherits nothing from a deleted namesake.
    std::string trunk = "main";
    bool is_public = false;
    Time created;

    static constexpr std::string_view scope_prefix = "r";

    [[nodiscard]] std::string scope() const { return std::string(scope_prefix) + codec::encode(id); }
    static auto fields(auto& self) { return std::tie(self.name, self.id, self.trunk, self.is_public, self.created); }
};

/// A repository that is being served: its store, and its one writer on a queue of its own. Safe to call from any
/// thread.
class Repository : public std::enable_shared_from_this<Repository> {
public:
    Repository(RepositorySettings settings, Facilities& facilities);

    [[nodiscard]] const RepositorySettings& settings() const { return settings_; }
    [[nodiscard]] Facilities& facilities() const { return *facilities_; }
    [[nodiscard]] const Context& context() const { return context_; }
    [[nodiscard]] GitStore& store() { return store_; }
    [[nodiscard]] Repacker& repacker() { return repacker_; }
    [[nodiscard]] ShownTips& shown_tips() { return shown_tips_; }
    [[nodiscard]] Activity& activity() { return activity_; }
    [[nodiscard]] const HeldRefs& held() const { return held_; }
    /// They are rung when there are new events, and when the repository or the server goes.
    [[nodiscard]] Watchers& watchers() { return *watchers_; }

    [[nodiscard]] const State& state() const { return state_; }
    /// For tables that the writer does not keep. It parks the thread, but not the writer.
    [[nodiscard]] Result<void> commit_rows(std::vector<Row> rows);

    /// As of the last cycle. Every reply that has been given is from no later one.
    [[nodiscard]] Head head() const;
    [[nodiscard]] Ledger ledger() const { return {state_, head()}; }
    [[nodiscard]] std::shared_ptr<const TrunkPolicy> policy_at(const Oid& tree) const {
        return screen_.trunk_policy_at(tree, store_);
    }
    [[nodiscard]] std::optional<UpstreamSettings> upstream() const;
    /// How long ago trunk last moved.
    [[nodiscard]] std::chrono::milliseconds quiet_for() const;

    /// Gives `task` the writer, after all that was posted before. Cycles then run for as long as it has work.
    void post(std::move_only_function<void(Writer&)> task);

    /// Parks the thread until `task` has had the writer, and returns what it does.
    template <typename Work>
    auto ask(Work work) {
        std::packaged_task<std::invoke_result_t<Work, Writer&>(Writer&)> task(std::move(work));
        auto result = task.get_future();
        post(std::move(task));
        return result.get();
    }

    /// Parks the thread until what `start` asks of the writer is durable, or has failed.
    [[nodiscard]] Result<void> have_done(const std::function<void(Writer&, Done)>& start);

    /// `Writer::set_trunk`, for a task that has the writer, with the new head published before anyone is told.
    [[nodiscard]] Result<void> set_trunk(Writer& writer, const Oid& tip, std::vector<RefMove> moves,
                                         const Objects& objects, const std::string& rewrite_accepted_by = {});

    /// Validates `submission` on this thread, and hands it to the writer.
    void propose(Submission submission, Reply reply, Progress progress = {});

    /// Takes a record that another node has committed.
    void follow(const SharedRecord& record, const JournalPlace& place);
    void wait_for_cycle() { const std::scoped_lock writing(writer_mutex_); }
    /// The writer's work is done for as long as the node's term is this. For a task that has the writer.
    [[nodiscard]] std::uint64_t writer_term() const { return writer_term_; }

    /// Renews the leases that `pusher` holds.
    void hear_from(const Pusher& pusher);

    /// Answers those who wait for an intent or a turn, now and from now on.
    void stop_waiting();

    /// Stores nothing more, because the repository is being deleted.
    void close();
    [[nodiscard]] bool closed() const { return closed_; }
    /// Its last cycle failed, and what it has stored waits for a retry.
    [[nodiscard]] bool stalled() const { return stalled_; }

private:
    void drain();
    [[nodiscard]] bool has_work() const;
    void work_round(std::vector<std::move_only_function<void(Writer&)>> tasks);
    void start_over();
    void run_cycle();
    void publish();
    void show(const Head& head, const std::optional<Bond>& bond, const std::function<void(const Ledger&)>& hold);
    void set_alarm();

    RepositorySettings settings_;
    Facilities* facilities_;
    Scope state_;
    GitStore store_;
    TrunkScreen screen_;
    Context context_;
    Writer writer_;
    HeldRefs held_;
    Repacker repacker_;
    ShownTips shown_tips_;
    Activity activity_;
    std::shared_ptr<Watchers> watchers_;
    std::shared_mutex closing_mutex_;  ///< Keeps rows from being written after the repository's have been dropped.
    std::set<Time> alarms_;            ///< Those that are set. For whoever has the writer.
    std::mutex writer_mutex_;          ///< Held by whoever has the writer, or follows another node's. Guards the next.
    bool writer_is_stale_ = false;
    std::atomic<std::uint64_t> writer_term_;
    std::atomic<bool> stalled_{false};
    std::atomic<bool> closed_{false};

    mutable std::mutex mutex_;  ///< Guards the rest.
    Head head_;
    std::optional<UpstreamSettings> upstream_;
    Time last_moved_;
    std::vector<std::move_only_function<void(Writer&)>> tasks_;
    bool draining_ = false;
};

}  // namespace ft
