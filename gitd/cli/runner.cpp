#include "gitd/cli/runner.hpp"

#include <atomic>
#include <csignal>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "ft/codec.hpp"
#include "ft/limits.hpp"
#include "gitd/checks/sandbox.hpp"
#include "gitd/cli/runner_client.hpp"
#include "gitd/os/log.hpp"
#include "gitd/os/pool.hpp"
#include "gitd/store/data_directory.hpp"

namespace ft {
namespace {

using namespace std::chrono_literals;

constexpr auto ask_every = 500ms;

/// Makes one run after another.
class RunLoop {
public:
    RunLoop(const RunnerConfig& config, const std::atomic<bool>& stopping)
        : config_(&config),
          stopping_(&stopping),
          client_(config.server, config.token, config.authorities),
          cache_(config.directory / "setups", Limits{}.setup_cache_bytes_max) {}

    Result<void> work() {
        for (bool is_connected = true; !*stopping_;) {
            auto taken = client_.call("POST", "leases?jobs=" + std::to_string(config_->jobs));
            if (!taken && taken.error().kind != ErrorKind::busy) {
                return pass_on(taken);
            }
            if (std::exchange(is_connected, taken.has_value()) && !taken) {
                log_warning("the server is away; trying again", {{"cause", taken.error().message}});
            }
            if (!taken || taken->empty()) {
                std::this_thread::sleep_for(ask_every);
                continue;
            }
            const auto lease = codec::decode<Lease>(*taken);
            log_info("running", {{"subject", lease.job.title}});
            if (const auto made = make(lease); !made) {
                log_warning("a run was dropped", {{"subject", lease.job.title}, {"cause", made.error().message}});
            }
        }
        return {};
    }

private:
    Result<void> make(const Lease& lease) {
        const std::string path = "leases/" + lease.id;
        const ScratchDirectory directory(config_->directory / "scratch");
        std::atomic<bool> is_lost{false};
        const RunnerClient renewing(config_->server, config_->token, config_->authorities);
        // Often enough also to learn soon that the run is no longer needed.
        const Ticker renewer("renew", std::min<std::chrono::milliseconds>(2s, lease.silence_seconds_max * 250ms), [&] {
            const auto renewed = renewing.call("POST", path + "/renew");
            is_lost = is_lost || (!renewed && renewed.error().kind != ErrorKind::busy);
        });
        auto moved = download(path, directory.path() / job_file::tree);
        moved = moved && !lease.job.check.setup.empty() ? download(path, directory.path() / job_file::setup) : moved;
        if (!moved) {
            return moved;
        }
        const Execution execution =
            execute(lease.job, directory.path(), config_->sandbox, cache_, [&] { return is_lost || *stopping_; });
        if (is_lost || *stopping_) {
            return fail(ErrorKind::conflict, is_lost ? "the server no longer wants it" : "the runner is stopping");
        }
        for (const char* output : {job_file::log, job_file::kept}) {
            moved = moved ? upload(path, directory.path() / output) : moved;
        }
        auto finished = moved ? client_.call("POST", path + "/finish", codec::encode(execution)) : pass_on(moved);
        return finished ? Result<void>{} : pass_on(finished);
    }

    static std::string piece_path(const std::string& lease, const fs::path& file, std::uint64_t offset) {
        return fmt::format("{}/files/{}?mebibytes={}", lease, file.filename().string(), offset / mebibyte);
    }

    Result<void> download(const std::string& lease, const fs::path& to) {
        NewFile file(to, 0600);
        for (std::uint64_t offset = 0;;) {
            auto piece = client_.call("GET", piece_path(lease, to, offset));
            if (!piece) {
                return pass_on(piece);
            }
            file.write(*piece);
            offset += piece->size();
            if (piece->empty() || offset % mebibyte != 0) {
                return {};
            }
        }
    }

    Result<void> upload(const std::string& lease, const fs::path& from) {
        const std::string content = read_file(from).value_or("");
        for (std::uint64_t offset = 0; offset < content.size(); offset += mebibyte) {
            if (auto sent = client_.call("PUT", piece_path(lease, from, offset),
                                         std::string_view(content).substr(offset, mebibyte));
                !sent) {
                return pass_on(sent);
            }
        }
        return {};
    }

    const RunnerConfig* config_;
    const std::atomic<bool>* stopping_;
    RunnerClient client_;
    FileCache cache_;
};

/// Runs an empty job, so that a machine with no sandbox takes no run away from one that has.
Result<void> try_sandbox(const RunnerConfig& config) {
    const Limits limits;
    const ScratchDirectory directory(config.directory / "scratch");
    // An archive of nothing.
    NewFile(directory.path() / job_file::tree).write(std::string(10'240, '\0'));
    const Job job{{},       {.run = "true"}, {},      false, limits.check_memory_bytes_max, limits.check_processes_max,
                  mebibyte, mebibyte,        mebibyte};
    const Execution tried = execute(job, directory.path(), config.sandbox, FileCache({}, 0), [] { return false; });
    if (tried.succeeded()) {
        return {};
    }
    return fail(ErrorKind::unsupported,
                tried.problem.empty()
                    ? "the sandbox runs nothing: " + read_file(directory.path() / job_file::log).value_or("")
                    : tried.problem,
                "a check is never run unsealed");
}

}  // namespace

Result<void> serve_as_runner(const RunnerConfig& config) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    fs::create_directories(config.directory);
    const Descriptor lock = try_lock_directory(config.directory);
    if (!lock) {
        return fail(ErrorKind::conflict, "another gitd is using " + config.directory.string(),
                    "give each runner its own --cache, or one runner more --jobs");
    }
    fs::remove_all(config.directory / "scratch");
    fs::create_directory(config.directory / "scratch");
    if (auto works = try_sandbox(config); !works) {
        return works;
    }
    log_info("taking runs", {{"server", config.server}});
    std::atomic<bool> stopping{false};
    std::vector<Result<void>> endings(config.jobs);
    std::vector<std::jthread> workers;
    workers.reserve(endings.size());
    for (Result<void>& ending : endings) {
        workers.emplace_back([&] {
            try {
                ending = RunLoop(config, stopping).work();
            } catch (const std::exception& failure) {
                ending = fail(ErrorKind::internal, failure.what(), "remove that cause, and start the runner again");
            }
            ::kill(::getpid(), SIGTERM);
        });
    }
    int signal = 0;
    sigwait(&signals, &signal);
    stopping = true;
    workers.clear();
    const auto failed = std::ranges::find_if(endings, [](const Result<void>& ending) { return !ending; });
    return failed == endings.end() ? Result<void>{} : *failed;
}

}  // namespace ft
