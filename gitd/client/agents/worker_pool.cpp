#include "gitd/client/agents/worker_pool.hpp"

#include <csignal>
#include <random>

#include <fmt/core.h>

#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "gitd/os/sleep.hpp"

namespace ft::client {
namespace {

constexpr std::chrono::seconds take_wait{300};
constexpr std::chrono::seconds retry_pause{2};
// For each try, beside the command's own time: the checkout, and the wait for a verdict.
constexpr std::chrono::seconds try_allowance{1'800};
constexpr int outages_when_idle_max = 15;

/// Several pools may run on one user's tokens, so a count would not tell their workers apart.
std::string new_worker_name() {
    return fmt::format("worker-{:08x}", std::random_device()());
}

bool is_outage(const Error& error) {
    return error.kind == ErrorKind::busy || error.kind == ErrorKind::uncertain;
}

}  // namespace

WorkerPool::Counts WorkerPool::run() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        sigaddset(&signals, signal);
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const std::jthread listener([&](const std::stop_token& done) {
        for (const timespec poll{0, 50'000'000}; !done.stop_requested();) {
            if (sigtimedwait(&signals, nullptr, &poll) > 0 && stop_.request_stop()) {
                tell("Stopping: ending the agents, and releasing their leases.");
            }
        }
    });
    try {
        take_until_done();
    } catch (const std::exception&) {
        const std::scoped_lock lock(mutex_);
        failure_ = failure_ ? failure_ : std::current_exception();
    }
    stop_.request_stop();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return running_ == 0; });
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    return counts_;
}

void WorkerPool::take_until_done() {
    for (int outages = 0; !stop_.stop_requested();) {
        std::optional<AgentToken> token;
        try {
            const bool goes_on = take_one(token);
            // Revoking also ends a lease whose answer was lost.
            if (token) {
                revoke(*token);
            }
            if (!goes_on) {
                return;
            }
            outages = 0;
        } catch (const Failure& failure) {
            if (token) {
                revoke(*token);
            }
            if (!is_outage(failure.error()) || (until_idle_ && outages == outages_when_idle_max)) {
                throw;
            }
            if (outages++ == 0) {
                warn(failure.error().message + "; trying again");
            }
            sleep_unless_stopped(retry_pause, stop_.get_token());
        }
    }
}

bool WorkerPool::take_one(std::optional<AgentToken>& token) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop_.get_token(), [this] { return running_ < size_; })) {
        return false;
    }
    std::stop_source taking = taking_ = {};
    const bool is_idle = until_idle_ && running_ == 0;
    lock.unlock();
    const std::stop_callback ends_the_take(stop_.get_token(), [&] { taking.request_stop(); });
    // Asked before the take, since the decision may open work.
    const bool lingers = is_idle && awaits_a_contest();
    const std::chrono::seconds wait = !is_idle ? take_wait : std::chrono::seconds(lingers ? 1 : 0);
    Json body = Json::object({{"wait", wait.count()}});
    if (settings_->planners.empty() || settings_->agents.empty()) {
        body["only"] = settings_->agents.empty() ? "plans" : "changes";
    }
    const Server& server = token.emplace(make_token()).server;
    const auto intent = server.try_call("POST", server.in_repository("/intents/take"), body, wait, taking.get_token());
    if (!intent && !taking.stop_requested()) {
        throw Failure(intent.error());
    }
    if (intent && !intent->is_null()) {
        start(*std::exchange(token, std::nullopt), *intent);
        return true;
    }
    return !is_idle || lingers;
}

AgentToken WorkerPool::make_token() const {
    const Server& server = *settings_->context.server;
    const std::chrono::seconds lifetime = take_wait + (settings_->timeout + try_allowance) * settings_->tries;
    const Json made = server.call("POST", "/api/v1/tokens",
                                  Json::object({{"role", "agent"},
                                                {"repos", Words{server.repository()}},
                                                {"seconds", lifetime.count()},
                                                {"label", "git ft work"},
                                                {"worker", new_worker_name()}}));
    return {server.with_token(json_text(made, "token")), json_text(made, "id")};
}

void WorkerPool::revoke(const AgentToken& token) const {
    std::ignore = settings_->context.server->try_call("DELETE", "/api/v1/tokens/" + token.id);
}

void WorkerPool::start(AgentToken token, const Json& intent) {
    const auto work = [this, token = std::move(token), intent] {
        Worker::IntentResult result = Worker::IntentResult::released;
        std::exception_ptr failure;
        try {
            result = Worker(*settings_, token, intent, stop_.get_token()).carry_out();
        } catch (const std::exception& fault) {
            failure = survives(fault) ? nullptr : std::current_exception();
        }
        if (result != Worker::IntentResult::waiting) {
            revoke(token);
        }
        std::unique_lock lock(mutex_);
        ++counts_.at(static_cast<std::size_t>(result));
        if (result == Worker::IntentResult::waiting && until_idle_) {
            waiting_.push_back(json_text(intent, "id"));
        }
        if (failure && !failure_) {
            failure_ = failure;
        }
        if (--running_ == 0 && until_idle_) {
            taking_.request_stop();
        }
        changed_.notify_all();
    };
    const std::scoped_lock lock(mutex_);
    std::thread(work).detach();
    ++running_;
}

/// With the server away, the intent is given back and taken again later. Any other fault would fail for every intent.
bool WorkerPool::survives(const std::exception& fault) {
    if (stop_.stop_requested()) {
        return true;
    }
    const auto asked = settings_->context.server->try_call("GET", "/api/v1/me");
    if (!asked && is_outage(asked.error())) {
        warn(fault.what());
        return true;
    }
    stop_.request_stop();
    return false;
}

bool WorkerPool::awaits_a_contest() {
    const Server& server = *settings_->context.server;
    const auto look = [&](const std::string& path) {
        return server.try_call("GET", server.in_repository(path)).value_or(Json{});
    };
    const auto is_queued = [&](const Json& proposal) {
        return !proposal.is_null() && json_text(look("/proposals/" + json_text(proposal)), "status") == "queued";
    };
    // No worker is running, so none adds to `waiting_`.
    return !waiting_.empty() && !json_has(look("/status"), "paused") &&
           std::ranges::any_of(waiting_, [&](const std::string& intent) {
               const Json contest = look("/intents/" + intent + "/contest");
               return is_queued(json_member(contest, "winner")) ||
                      std::ranges::any_of(json_items(contest, "entrants"), [&](const Json& entrant) {
                          return json_member(entrant, "tested") != true && is_queued(json_member(entrant, "proposal"));
                      });
           });
}

}  // namespace ft::client
