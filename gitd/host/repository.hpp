#pragma once

#include <memory>
#include <shared_mutex>

#include "gitd/host/held_refs.hpp"
#include "gitd/host/hosting.hpp"
#include "gitd/host/ref_pushes.hpp"
#include "gitd/host/shown_tips.hpp"
#include "gitd/host/watchers.hpp"
#include "gitd/os/log.hpp"
#include "gitd/store/lfs_store.hpp"
#include "gitd/store/repack.hpp"
#include "hooks/events/activity.hpp"
#include "hooks/screen/trunk_screen.hpp"
#include "lanes/validate/prepared_push.hpp"

namespace ft {

class WriterQueue;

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

/// A repository that is being served: its store, the state that its writer last published, and that writer. The
/// functions in the `*_commands.hpp` files of this folder change it. Safe to call from any thread.
class Repository : public std::enable_shared_from_this<Repository> {
public:
    Repository(RepositorySettings settings, Hosting& hosting);
    ~Repository();

    [[nodiscard]] const RepositorySettings& settings() const { return settings_; }
    [[nodiscard]] const Context& context() const { return context_; }
    [[nodiscard]] const Limits& limits() const { return *context_.limits; }
    [[nodiscard]] Time now() const { return context_.clock->now(); }
    [[nodiscard]] fs::path scratch() const { return hosting_->storage.directory.scratch(); }
    [[nodiscard]] const FileCache& evidence() const { return hosting_->storage.evidence; }
    [[nodiscard]] Counters& counters() const { return hosting_->counters; }
    [[nodiscard]] bool is_server_stopping() const { return hosting_->storage.is_stopping; }
    /// Changes whenever another node may have written to the repository, and is 0 while another leads.
    [[nodiscard]] std::uint64_t term() const { return hosting_->storage.database.term(); }
    /// Whether the repository belongs to a node of a cluster, running or not.
    [[nodiscard]] bool is_replicated() const { return hosting_->storage.database.place().has_value(); }
    /// Why nothing can be stored at present, if that is so.
    [[nodiscard]] std::optional<Error> write_obstacle() const { return hosting_->storage.database.write_obstacle(); }
    /// Counts a push of `user`, and returns false if it is over `user_pushes_per_second_max`.
    [[nodiscard]] bool admit_push(const std::string& user) {
        return hosting_->push_rates.admit(user, now(), limits().user_pushes_per_second_max);
    }
    /// For an answer that comes on the writer's thread: runs `task` on one that may be parked.
    void continue_off_writer(Task task) { hosting_->calls.post(std::move(task)); }

    [[nodiscard]] GitStore& store() { return store_; }
    [[nodiscard]] LfsStore& lfs() { return lfs_; }
    [[nodiscard]] const UpstreamFiles& upstream_files() const { return hosting_->upstream_files; }
    [[nodiscard]] Repacker& repacker() { return repacker_; }
    [[nodiscard]] RefPushes& ref_pushes() { return ref_pushes_; }
    [[nodiscard]] ShownTips& shown_tips() { return shown_tips_; }
    [[nodiscard]] Activity& activity() { return activity_; }
    /// The member or higher who has that name, in any letter case.
    [[nodiscard]] std::optional<User> find_person(const std::string& name) const;
    [[nodiscard]] const HeldRefs& held() const { return held_; }
    /// The watchers are notified when there are new events, and when the repository or the server goes.
    [[nodiscard]] Watchers& watchers() { return *watchers_; }

    [[nodiscard]] const State& state() const { return state_; }
    /// For tables that the writer does not keep. It parks the thread, but not the writer.
    [[nodiscard]] Result<void> commit_rows(std::vector<Row> rows);

    /// As of the last cycle. Every reply that has been given is from no later one.
    [[nodiscard]] Head head() const;
    [[nodiscard]] Ledger ledger() const { return {state_, head()}; }
    /// As seen from a protected branch, or from trunk if `branch` is empty.
    [[nodiscard]] Result<Ledger> ledger_of(const std::string& branch) const;
    /// What users call a branch, as the writer names it: trunk's name is empty.
    [[nodiscard]] std::string branch_named(const std::string& typed) const {
        return typed == settings_.trunk ? "" : typed;
    }
    [[nodiscard]] std::shared_ptr<const TrunkPolicy> policy_at(const Oid& tree) const {
        return screen_.trunk_policy_at(tree, store_);
    }
    [[nodiscard]] std::optional<UpstreamSettings> upstream() const;
    /// How long ago trunk last moved.
    [[nodiscard]] std::chrono::milliseconds quiet_for() const;

    /// Only gitd/host knows this type.
    [[nodiscard]] WriterQueue& writer_queue() const { return *writer_queue_; }

    /// Renews the leases that `pusher` holds.
    void renew_leases(const std::string& pusher);
    /// Has the branches and tags that were pushed here taken to the upstream, if there is one.
    void mirror_refs();
    /// Answers those who wait for an intent or a turn, now and from now on.
    void stop_waiting();
    /// Stores nothing more, because the repository is being deleted.
    void close();
    [[nodiscard]] bool closed() const { return closed_; }
    /// Whether the last cycle failed, so that what the writer has stored waits for a retry.
    [[nodiscard]] bool stalled() const;

    /// Runs `work`. If that throws, logs `event` with the repository's name and returns false.
    template <typename Work>
    bool attempt(std::string_view event, const Work& work) const {
        return guarded(event, {{"repository", settings_.name}}, work);
    }

private:
    friend class WriterQueue;

    /// Makes `head` what readers see, once `update_held` has brought the held refs up to it.
    void publish(const Head& head, std::optional<UpstreamSettings> upstream,
                 const std::function<void(HeldRefs&)>& update_held);

    RepositorySettings settings_;
    Hosting* hosting_;
    Scope state_;
    GitStore store_;
    LfsStore lfs_;
    TrunkScreen screen_;
    Context context_;
    HeldRefs held_;
    Repacker repacker_;
    RefPushes ref_pushes_{*this};
    ShownTips shown_tips_;
    Activity activity_;
    std::shared_ptr<Watchers> watchers_;
    std::shared_mutex closing_mutex_;  ///< Keeps rows from being written after the repository's have been dropped.
    std::atomic<bool> closed_{false};

    mutable std::mutex mutex_;  ///< Guards `head_`, `upstream_` and `last_moved_`.
    Head head_;
    std::optional<UpstreamSettings> upstream_;
    Time last_moved_;

    std::unique_ptr<WriterQueue> writer_queue_;
};

/// The name in `Repository::evidence` of one of a run's files. With no run, what all of a repository's names start
/// with.
[[nodiscard]] std::string evidence_name(std::uint64_t repository, RunId run = RunId::none, std::string_view file = {});

}  // namespace ft
