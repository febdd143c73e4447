#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "gitd/os/pool.hpp"
#include "gitd/upstream/mirror.hpp"

namespace ft {

/// How the work for an upstream beside landing stands, as far as this process has seen.
struct SyncStatus {
    std::map<std::string, Clash> clashes;
    std::optional<Error> mirror_problem;
    std::optional<Error> pull_problem;
    std::optional<Error> checks_problem;
};

/// Does the work for upstreams that landings do not wait for: the mirror, pull requests and external checks. A
/// repository has one round of it at a time, and what is asked for meanwhile makes one more. Safe to call from any
/// thread.
class UpstreamSync {
public:
    UpstreamSync(const UpstreamClient& client, Pool& pool) : client_(&client), pool_(&pool) {}

    /// A poll has found `refs` on the upstream.
    void on_polled(const RepositoryPtr& repository, const std::vector<NamedId>& refs);
    void on_refs_pushed(const RepositoryPtr& repository);
    /// The run of an external check has begun or ended.
    void on_offers_changed(const RepositoryPtr& repository);

    [[nodiscard]] SyncStatus status_of(const Repository& repository) const;

private:
    struct Work;
    struct Entry {
        std::weak_ptr<Repository> repository;
        std::optional<Listing> polled;
        bool has_pushed_refs = false;
        bool is_wanted = false;
        bool is_running = false;
        bool has_alarm = false;
        std::shared_ptr<Work> work;  ///< Used only by the round that is running.
        SyncStatus status;
    };

    void ask(const RepositoryPtr& repository, const std::function<void(Entry&)>& note);
    void run_rounds(const RepositoryPtr& repository);
    void set_alarm(const RepositoryPtr& repository, Entry& entry);

    const UpstreamClient* client_;
    Pool* pool_;
    mutable std::mutex mutex_;
    std::map<std::uint64_t, Entry> entries_;  ///< By the repository's id.
};

}  // namespace ft
