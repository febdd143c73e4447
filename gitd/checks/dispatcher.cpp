#include "gitd/checks/dispatcher.hpp"

#include <thread>

#include <fmt/core.h>

#include "gitd/checks/sandbox.hpp"
#include "gitd/host/repository.hpp"
#include "gitd/os/log.hpp"
#include "notes/secrets.hpp"

namespace ft {
namespace {

// A run that brings down each machine that takes it must not go round for ever.
constexpr std::uint32_t attempts_max = 3;

bool holds_up_a_push(const RunOrder& order) {
    return order.run.purpose == Run::Purpose::gate || order.run.purpose == Run::Purpose::generate;
}

}  // namespace

void Dispatcher::open(CheckSettings settings) {
    const std::scoped_lock lock(mutex_);
    settings_ = std::move(settings);
    start_local_runs();
}

void Dispatcher::dispatch(const std::shared_ptr<Repository>& repository, std::vector<RunOrder> start,
                          const std::vector<RunId>& cancel) {
    const std::scoped_lock lock(mutex_);
    for (RunOrder& order : start) {
        waiting_.push_back({repository, std::move(order)});
    }
    for (const RunId id : cancel) {
        waiting_.remove_if(
            [&](const Waiting& one) { return one.order.run.id == id && one.repository.lock() == repository; });
        for (const auto& [lease, taken] : taken_) {
            if (&taken.assignment->repository() == repository.get() && taken.assignment->order().run.id == id) {
                taken.assignment->cancelled = true;
            }
        }
    }
    start_local_runs();
}

RunId Dispatcher::new_unstored_id() {
    const std::scoped_lock lock(mutex_);
    last_unstored_id_ =
        std::max<std::uint64_t>(last_unstored_id_ + 1, storage_->clock.now().time_since_epoch().count());
    return RunId{last_unstored_id_};
}

Result<RunId> Dispatcher::try_check(const std::shared_ptr<Repository>& repository, Check check) {
    const Head head = repository->head();
    const Run run{.id = new_unstored_id(),
                  .check = std::move(check),
                  .purpose = Run::Purpose::gate,
                  .tree = head.tree,
                  .commit = head.tip,
                  .started = storage_->clock.now()};
    if (auto added = trials_.add(repository->settings().name, run); !added) {
        return pass_on(added);
    }
    dispatch(repository,
             {{run, nullptr, [this, id = run.id](RunResult result) { trials_.end(id, std::move(result)); }}}, {});
    return run.id;
}

CheckSettings Dispatcher::settings() {
    const std::scoped_lock lock(mutex_);
    return settings_.value_or(CheckSettings{});
}

std::size_t Dispatcher::places() {
    const std::scoped_lock lock(mutex_);
    const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
    std::size_t places =
        settings_ && !settings_->local ? 0 : std::min<std::size_t>(storage_->limits.checks_running_max, cores);
    std::ranges::for_each(runners_, [&](const auto& runner) { places += runner.second.jobs; });
    return places;
}

Execution Dispatcher::serve_here(Assignment& assignment, const Descriptor& channel,
                                 const std::function<bool()>& abandon) {
    const CheckSettings present = settings();
    if (!present.local) {
        return {.problem = "this server runs no project's code itself ([checks] local = false)"};
    }
    return assignment.prepare(present.setup_network)
               ? execute(assignment.job(), assignment.directory(), present.sandbox, setup_cache_, abandon, channel)
               : Execution{};
}

/// A busy gate can use every place, but gets only its first before certification has one.
bool Dispatcher::is_certification_starved() const {
    const auto is_urgent = [](const auto& taken) { return holds_up_a_push(taken.second.assignment->order()); };
    return !taken_.empty() && std::ranges::all_of(taken_, is_urgent);
}

Dispatcher::TakenRuns::iterator Dispatcher::take(const Caller* runner, bool urgent_only) {
    const bool is_urgent_first = !is_certification_starved();
    for (const bool is_urgent : {is_urgent_first, !is_urgent_first}) {
        for (auto next = waiting_.begin(); next != waiting_.end() && (is_urgent || !urgent_only); ++next) {
            auto repository = next->repository.lock();
            if (!repository || holds_up_a_push(next->order) != is_urgent ||
                (runner != nullptr && !reaches(runner->reach, repository->settings().name))) {
                continue;
            }
            const Time now = storage_->clock.now();
            Taken taken{std::make_shared<Assignment>(std::move(repository), std::move(next->order),
                                                     runner != nullptr ? runner->runner : ""),
                        next->attempts + 1, runner != nullptr ? runner->pusher.id : "", now};
            waiting_.erase(next);
            // With the time in it, a lease from before a restart is not taken for a new one.
            return taken_.emplace(fmt::format("{}-{}", now.time_since_epoch().count(), ++leases_), std::move(taken))
                .first;
        }
    }
    return taken_.end();
}

void Dispatcher::start_local_runs() {
    while (settings_ && settings_->local && !storage_->is_stopping) {
        std::uint64_t running = 0;
        std::uint64_t behind_trunk = 0;
        for (const auto& [lease, taken] : taken_) {
            running += taken.holder.empty() ? 1 : 0;
            behind_trunk += taken.holder.empty() && !holds_up_a_push(taken.assignment->order()) ? 1 : 0;
        }
        // One place is kept for the gate and the generators, so that no landing waits for certification.
        const std::uint64_t most = storage_->limits.checks_running_max;
        const auto taken =
            running < most ? take(nullptr, behind_trunk >= std::max<std::uint64_t>(1, most - 1)) : taken_.end();
        if (taken == taken_.end()) {
            return;
        }
        pool_->post(
            [this, lease = taken->first, assignment = taken->second.assignment] { run_locally(lease, assignment); });
    }
}

void Dispatcher::run_locally(const std::string& lease, const std::shared_ptr<Assignment>& assignment) {
    const std::function abandon = [&] {
        return assignment->cancelled || assignment->repository().closed() || storage_->is_stopping;
    };
    try {
        const CheckSettings present = settings();
        if (!abandon() && assignment->prepare(present.setup_network)) {
            assignment->is_running_here = true;
            const Execution execution =
                execute(assignment->job(), assignment->directory(), present.sandbox, setup_cache_, abandon);
            // The signal that stops the server may have reached the check first, which is no failure of its own.
            if (!abandon()) {
                assignment->conclude(execution);
            }
        }
    } catch (const std::exception& failure) {
        assignment->give_up(failure.what());
    }
    const std::scoped_lock lock(mutex_);
    taken_.erase(lease);
    start_local_runs();
}

std::string Dispatcher::log_so_far(const Repository& repository, RunId id) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find_if(taken_, [&](const auto& taken) {
        const Assignment& assignment = *taken.second.assignment;
        return &assignment.repository() == &repository && assignment.order().run.id == id && assignment.is_running_here;
    });
    if (found == taken_.end()) {
        return {};
    }
    const std::shared_ptr<Assignment> assignment = found->second.assignment;
    lock.unlock();
    const std::string log = read_file(assignment->directory() / job_file::log).value_or("");
    // Half a secret would not be known as one.
    return mask_secrets(std::string_view(log).substr(0, log.rfind('\n') + 1));
}

std::optional<Lease> Dispatcher::lease(const Caller& runner, std::size_t jobs) {
    std::unique_lock lock(mutex_);
    runners_[runner.pusher.id] = {jobs, storage_->clock.now()};
    const auto taken = settings_ ? take(&runner, false) : taken_.end();
    if (taken == taken_.end()) {
        return std::nullopt;
    }
    const std::string id = taken->first;
    const std::shared_ptr<Assignment> assignment = taken->second.assignment;
    // However long the inputs take, that is not the runner's silence.
    taken->second.heard = Time::max();
    lock.unlock();
    const bool is_ready = assignment->prepare(settings().setup_network);
    lock.lock();
    if (!is_ready) {
        taken_.erase(id);
        return std::nullopt;
    }
    taken_.at(id).heard = storage_->clock.now();
    return Lease{id, storage_->limits.runner_silence_seconds_max, assignment->job()};
}

Result<std::shared_ptr<Assignment>> Dispatcher::use(const std::string& lease, const Caller& runner, bool ends) {
    const std::scoped_lock lock(mutex_);
    const auto found = taken_.find(lease);
    if (found == taken_.end() || found->second.holder != runner.pusher.id || found->second.heard == Time::max() ||
        found->second.assignment->cancelled) {
        return fail(ErrorKind::not_found, "that run is no longer needed, or has been handed on", "take another");
    }
    found->second.heard = runners_[runner.pusher.id].heard = storage_->clock.now();
    return ends ? std::move(taken_.extract(found).mapped().assignment) : found->second.assignment;
}

void Dispatcher::review() {
    const std::scoped_lock lock(mutex_);
    const Time silent_since = storage_->clock.now() - std::chrono::seconds(storage_->limits.runner_silence_seconds_max);
    std::erase_if(taken_, [&](const auto& entry) {
        const Taken& taken = entry.second;
        Assignment& assignment = *taken.assignment;
        if (taken.holder.empty() || taken.heard > silent_since) {
            return false;
        }
        if (!assignment.cancelled) {
            log_warning("a runner fell silent", {{"runner", assignment.runner()}, {"subject", assignment.job().title}});
            taken.attempts < attempts_max
                ? waiting_.push_front({assignment.repository().weak_from_this(), assignment.order(), taken.attempts})
                : assignment.give_up(fmt::format("{} runners in turn fell silent during it", attempts_max));
        }
        return true;
    });
    std::erase_if(runners_, [&](const auto& runner) { return runner.second.heard <= silent_since; });
    waiting_.remove_if([](const Waiting& one) { return one.repository.expired(); });
    start_local_runs();
}

}  // namespace ft
