#include "gitd/app/services.hpp"

#include <fmt/format.h>

#include "gitd/host/check_commands.hpp"
#include "gitd/upstream/operations.hpp"

namespace ft {

Services::Services(Storage& storage, const ServerConfig& config, Use use)
    : pools(storage.limits),
      checks(storage, pools.checks),
      upstreams(config.upstreams, storage),
      hosting{storage, *this, pools.writers, pools.requests, pools.calls, pools.alarms, parsers, upstream_files},
      models(config.models, storage, pools.models),
      use_(use) {
    // A command may have been given another config than the server's.
    hosting.has_models = use == Use::command || !config.models.empty();
    for (const ReleaseSettings& release : use == Use::server ? config.releases : std::vector<ReleaseSettings>{}) {
        hosting.repositories_with_release.insert(release.repository);
    }
}

void Services::stop() {
    hosting.storage.is_stopping = true;
    pools.stop();
}

void Services::dispatch_runs(const RepositoryPtr& repository, std::vector<RunOrder> start,
                             const std::vector<RunId>& cancel) {
    const auto external =
        std::ranges::stable_partition(start, [](const RunOrder& order) { return !order.run.offered; });
    if (!external.empty() && use_ == Use::server) {
        std::ranges::for_each(external, [&](const RunOrder& order) { await_external(repository, order.run); });
        sync.on_offers_changed(repository);
    }
    start.erase(external.begin(), external.end());
    checks.dispatch(repository, std::move(start), cancel);
}

void Services::await_external(const RepositoryPtr& repository, const Run& run) {
    const std::uint64_t most = hosting.storage.limits.check_seconds_max;
    const std::chrono::seconds timeout(run.check.timeout_seconds == 0 ? most
                                                                      : std::min(run.check.timeout_seconds, most));
    pools.alarms.post_at(run.started + timeout, [this, weak = repository->weak_from_this(), id = run.id,
                                                 name = run.check.external, timeout] {
        if (const RepositoryPtr alive = weak.lock()) {
            const auto problem = sync.status_of(*alive).checks_problem;
            // Silence says nothing about the tree, so nothing is blamed or reverted for it.
            report_run_result(
                *alive, id,
                {RunResult::Status::error, fmt::format("got no result for {} within {} s{}{}", name, timeout.count(),
                                                       problem ? ": " : "", problem ? problem->message : "")});
        }
    });
}

void Services::mirror_refs(const RepositoryPtr& repository) {
    if (use_ == Use::server) {
        sync.on_refs_pushed(repository);
    }
}

void Services::consult_models(const RepositoryPtr& repository, ProposalId id) {
    if (use_ == Use::server) {
        models.review(repository, id);
    }
}

void Services::contact_upstream(const RepositoryPtr& repository, UpstreamOperation operation, std::uint64_t term) {
    if (use_ == Use::server) {
        pools.upstreams.post([this, repository, term, asked = std::move(operation)] {
            if (const auto listed = carry_out(upstreams, repository, asked, term)) {
                sync.on_polled(repository, *listed);
            }
        });
    }
}

}  // namespace ft
