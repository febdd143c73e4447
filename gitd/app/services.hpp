#pragma once

#include "gitd/app/config.hpp"
#include "gitd/checks/dispatcher.hpp"
#include "gitd/review/model_reviewer.hpp"
#include "gitd/upstream/large_files.hpp"
#include "gitd/upstream/upstream_client.hpp"
#include "gitd/upstream/upstream_sync.hpp"

namespace ft {

/// Work is kept apart by how long it may park a thread, so that a slow clone or disk never delays a landing.
struct Pools {
    explicit Pools(const Limits& limits)
        : git("git", limits.clones_running_max),
          models("model", limits.model_calls_running_max),
          checks("check", limits.checks_running_max) {}

    /// Lets all that is under way finish.
    void stop() {
        for (Pool* pool :
             {&alarms, &requests, &calls, &git, &transfers, &models, &checks, &upstreams, &syncs, &writers}) {
            pool->stop();
        }
    }

    /// Reads requests and validates proposals. Never parked.
    Pool requests{"request", std::max(2U, std::thread::hardware_concurrency())};
    /// Runs each repository's writer, which waits for the journal's sync.
    Pool writers{"writer", 16};
    /// API calls, which may wait for a writer.
    Pool calls{"call", 32};
    /// Waits for a git process, and for the client that it serves.
    Pool git;
    /// Waits for the disk, the client or the upstream during a transfer of Git LFS.
    Pool transfers{"lfs", 64};
    Pool models;
    Pool checks;
    Pool upstreams{"upstream", 32};
    /// The work for upstreams that no landing waits for.
    Pool syncs{"sync", 16};
    /// Only hands work to the other pools, when its time has come.
    Pool alarms{"alarm", 1};
};

/// Connects the writers of one data directory to the services that carry out their cycles' effects.
class Services final : private CycleEffects {
public:
    /// An operator's command opens a directory without serving it. What needs a model or the upstream then waits.
    enum class Use { server, command };

    Services(Storage& storage, const ServerConfig& config, Use use);
    ~Services() override { stop(); }

    /// Has long work give up, and waits for the pools. Call it before destroying anything that their tasks refer to.
    void stop();

    ParserPool parsers;
    Pools pools;
    Dispatcher checks;
    UpstreamClient upstreams;
    FilesOfUpstreams upstream_files{upstreams};
    UpstreamSync sync{upstreams, pools.syncs};
    Hosting hosting;
    ModelReviewer models;

private:
    void dispatch_runs(const RepositoryPtr& repository, std::vector<RunOrder> start,
                       const std::vector<RunId>& cancel) override;
    std::size_t runners() override { return checks.places(); }
    void consult_models(const RepositoryPtr& repository, ProposalId id) override;
    void contact_upstream(const RepositoryPtr& repository, UpstreamOperation operation, std::uint64_t term) override;
    void mirror_refs(const RepositoryPtr& repository) override;
    /// The run ends without a verdict unless its result has come in time.
    void await_external(const RepositoryPtr& repository, const Run& run);

    Use use_;
};

}  // namespace ft
