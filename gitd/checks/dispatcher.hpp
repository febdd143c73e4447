#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "gitd/auth/access.hpp"
#include "gitd/checks/assignment.hpp"
#include "gitd/checks/settings.hpp"
#include "gitd/checks/trials.hpp"
#include "gitd/host/storage.hpp"
#include "gitd/os/pool.hpp"

namespace ft {

/// The server's one queue of runs, from which its own threads and its runners take. A run for the gate or of a
/// generator goes first, since a push waits for it. Nothing here is stored: after a restart the writers ask again. Safe
/// to call from any thread.
class Dispatcher {
public:
    /// `pool` runs the server's own checks.
    Dispatcher(const Storage& storage, Pool& pool)
        : storage_(&storage),
          pool_(&pool),
          setup_cache_(storage.directory.setups(), storage.limits.setup_cache_bytes_max) {}

    /// Until this is called, runs only queue. A later call gives the settings for the runs that have not started.
    void open(CheckSettings settings);
    void dispatch(const std::shared_ptr<Repository>& repository, std::vector<RunOrder> start,
                  const std::vector<RunId>& cancel);

    /// For a run that no writer knows of. By the clock, it is neither one from before a restart nor that of a stored
    /// run.
    [[nodiscard]] RunId new_unstored_id();
    /// Starts a trial of `check` on trunk's tip, as urgently as a run for the gate.
    [[nodiscard]] Result<RunId> try_check(const std::shared_ptr<Repository>& repository, Check check);
    [[nodiscard]] const Trials& trials() const { return trials_; }
    [[nodiscard]] CheckSettings settings();

    /// How many runs are worth having under way: one for each job of each runner, and on the server for each core.
    [[nodiscard]] std::size_t places();
    /// Has the server itself make a run that lasts until `abandon` says so. See `execute` for `channel`.
    [[nodiscard]] Execution serve_here(Assignment& assignment, const Descriptor& channel,
                                       const std::function<bool()>& abandon);

    /// The next run that `runner`, which makes `jobs` at once, may make, with its inputs written; none if there is
    /// none.
    [[nodiscard]] std::optional<Lease> lease(const Caller& runner, std::size_t jobs);
    /// Renews a lease of `runner`. With `ends`, this is the lease's last use. Fails once its run has been cancelled or
    /// handed on.
    [[nodiscard]] Result<std::shared_ptr<Assignment>> use(const std::string& lease, const Caller& runner,
                                                          bool ends = false);
    /// The whole lines that a run has printed so far, masked. Empty unless the server itself is running it.
    [[nodiscard]] std::string log_so_far(const Repository& repository, RunId id);
    /// Hands on the runs of the runners that have fallen silent.
    void review();
    void trim_setup_cache() const { setup_cache_.trim(); }

private:
    struct Waiting {
        std::weak_ptr<Repository> repository;
        RunOrder order;
        std::uint32_t attempts = 0;
    };

    struct Taken {
        std::shared_ptr<Assignment> assignment;
        std::uint32_t attempts = 0;
        std::string holder;  ///< The runner's token; empty for the server itself.
        Time heard;
    };

    struct Runner {
        std::size_t jobs = 1;
        Time heard;
    };

    using TakenRuns = std::map<std::string, Taken>;

    /// The caller of `take` or `start_local_runs` holds `mutex_`.
    [[nodiscard]] TakenRuns::iterator take(const Caller* runner, bool urgent_only);
    [[nodiscard]] bool is_certification_starved() const;
    void start_local_runs();

    void run_locally(const std::string& lease, const std::shared_ptr<Assignment>& assignment);

    const Storage* storage_;
    Pool* pool_;
    const FileCache setup_cache_;
    Trials trials_;
    std::mutex mutex_;
    std::optional<CheckSettings> settings_;
    std::list<Waiting> waiting_;
    TakenRuns taken_;  ///< By lease.
    std::uint64_t leases_ = 0;
    std::uint64_t last_unstored_id_ = 0;
    std::map<std::string, Runner> runners_;  ///< By token.
};

}  // namespace ft
