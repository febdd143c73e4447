#include "gitd/upstream/upstream_sync.hpp"

#include <nlohmann/json.hpp>

#include "gitd/upstream/offered_runs.hpp"
#include "gitd/upstream/pull_requests.hpp"
#include "lanes/upstream/outbox.hpp"

namespace ft {
namespace {

// A push waits at the gate meanwhile, so statuses are asked for more often than refs.
constexpr std::uint64_t status_poll_seconds_max = 5;

/// Runs `step`, and leaves in `problem` what stopped it, if anything did.
void attempt(Repository& repository, std::optional<Error>& problem, const std::function<void()>& step) {
    std::optional<Error> found;
    const bool has_ended = repository.attempt("work for the upstream failed", [&] {
        try {
            step();
        } catch (const HostTrouble& trouble) {
            found = trouble.error;
        } catch (const nlohmann::json::exception&) {
            found = {ErrorKind::invalid,
                     "the upstream's API answers in a form that is not GitHub's, GitLab's or Gitea's",
                     "the operator checks api-url, under [[upstream]] in the server's config"};
        }
    });
    if (!has_ended) {
        found = {ErrorKind::internal, "the server failed while it was visiting the upstream",
                 "the operator will find the cause in the server's log"};
    } else if (found && (!problem || problem->message != found->message) && !repository.is_server_stopping()) {
        log_warning("trouble with the upstream",
                    {{"repository", repository.settings().name}, {"cause", found->message}, {"hint", found->hint}});
    }
    problem = std::move(found);
}

}  // namespace

/// What the rounds for one upstream, in one term, remember.
struct UpstreamSync::Work {
    void run_round(const UpstreamLink& link, const Listing* polled, bool has_pushed_refs) {
        Repository& repository = *link.repository;
        attempt(repository, status.checks_problem, [&] { offers.update(link, polled); });
        if (polled != nullptr && link.settings.pull_requests) {
            attempt(repository, status.pull_problem, [&] { pulls.update(link, *polled); });
        }
        if (polled != nullptr || has_pushed_refs) {
            attempt(repository, status.mirror_problem,
                    [&] { mirror.update(link, has_pushed_refs ? nullptr : polled); });
            status.clashes = mirror.clashes();
        }
    }

    UpstreamSettings settings;
    std::uint64_t term = 0;
    std::unique_ptr<Forge> forge;
    OfferedRuns offers;
    PullRequests pulls;
    Mirror mirror;
    SyncStatus status;
};

void UpstreamSync::on_polled(const RepositoryPtr& repository, const std::vector<NamedId>& refs) {
    Listing listing = listing_of(refs);
    ask(repository, [&](Entry& entry) { entry.polled = std::move(listing); });
}

void UpstreamSync::on_refs_pushed(const RepositoryPtr& repository) {
    ask(repository, [](Entry& entry) { entry.has_pushed_refs = true; });
}

void UpstreamSync::on_offers_changed(const RepositoryPtr& repository) {
    ask(repository, [](Entry& /*entry*/) {});
}

SyncStatus UpstreamSync::status_of(const Repository& repository) const {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(repository.settings().id);
    return found != entries_.end() ? found->second.status : SyncStatus{};
}

void UpstreamSync::ask(const RepositoryPtr& repository, const std::function<void(Entry&)>& note) {
    const std::scoped_lock lock(mutex_);
    if (!entries_.contains(repository->settings().id)) {
        std::erase_if(entries_, [](const auto& entry) { return entry.second.repository.expired(); });
    }
    Entry& entry = entries_[repository->settings().id];
    entry.repository = repository;
    entry.is_wanted = true;
    note(entry);
    if (!std::exchange(entry.is_running, true)) {
        pool_->post([this, repository] { run_rounds(repository); });
    }
}

void UpstreamSync::run_rounds(const RepositoryPtr& repository) {
    std::unique_lock lock(mutex_);
    Entry& entry = entries_.at(repository->settings().id);
    while (std::exchange(entry.is_wanted, false)) {
        const std::optional<Listing> polled = std::exchange(entry.polled, std::nullopt);
        const bool has_pushed_refs = std::exchange(entry.has_pushed_refs, false);
        const auto settings = repository->upstream();
        const std::uint64_t term = repository->term();
        if (!settings || term == 0 || repository->closed() || repository->is_server_stopping()) {
            entry.work.reset();
            entry.status = {};
            continue;
        }
        if (!entry.work || entry.work->term != term || !is_same_place(entry.work->settings, *settings)) {
            entry.work = std::make_shared<Work>(*settings, term);
        }
        lock.unlock();
        entry.work->run_round({client_, repository, *settings, &entry.work->forge}, polled ? &*polled : nullptr,
                              has_pushed_refs);
        lock.lock();
        entry.status = entry.work->status;
        set_alarm(repository, entry);
    }
    entry.is_running = false;
}

void UpstreamSync::set_alarm(const RepositoryPtr& repository, Entry& entry) {
    if (!entry.work->offers.is_waiting() || std::exchange(entry.has_alarm, true)) {
        return;
    }
    const std::chrono::seconds pause(std::min(entry.work->settings.poll_seconds, status_poll_seconds_max));
    pool_->post_at(repository->now() + pause, [this, weak = entry.repository] {
        if (const RepositoryPtr alive = weak.lock()) {
            ask(alive, [](Entry& own) { own.has_alarm = false; });
        }
    });
}

}  // namespace ft
