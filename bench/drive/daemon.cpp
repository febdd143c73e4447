#include "bench/drive/daemon.hpp"

#include <csignal>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/drive/stopwatch.hpp"
#include "bench/drive/wait.hpp"
#include "ft/error.hpp"
#include "ft/text.hpp"

namespace ft::bench {
namespace {

constexpr double start_or_stop_seconds_max = 120;
constexpr std::size_t log_tail_bytes = 2000;
constexpr std::chrono::milliseconds poll_interval{1};

/// Leaves the process unreaped, so that its id still names its group and nobody else's.
bool has_ended(pid_t process) {
    siginfo_t ended{};
    return ::waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
}

}  // namespace

Daemon::Daemon(fs::path program, std::vector<std::string> arguments, fs::path log)
    : program_(std::move(program)), arguments_(std::move(arguments)), log_(std::move(log)) {
    arguments_.insert(arguments_.begin(), program_.string());
    fs::create_directories(log_.parent_path());
}

Daemon::~Daemon() {
    if (started()) {
        end(SIGKILL);
    }
}

void Daemon::start(const std::function<bool()>& is_ready) {
    ensure(!started(), "only a stopped program is started");
    spawn();
    for (const Stopwatch waited; !is_ready(); std::this_thread::sleep_for(poll_interval)) {
        stop_if_interrupted();
        if (has_ended(process_) || waited.seconds() > start_or_stop_seconds_max) {
            fail_with_log(fmt::format("did not start (exit code {})", end(SIGKILL)));
        }
    }
}

void Daemon::stop() {
    ensure(started(), "only a running program is stopped");
    if (const int code = end(SIGTERM); code != 0) {
        fail_with_log(fmt::format("did not stop cleanly (exit code {})", code));
    }
}

void Daemon::kill() {
    ensure(started(), "only a running program is killed");
    if (const int code = end(SIGKILL); code != 128 + SIGKILL) {
        fail_with_log(fmt::format("had ended by itself (exit code {})", code));
    }
}

void Daemon::signal(int number) const {
    ensure(started(), "only a running program gets a signal");
    ::kill(-process_, number);
}

void Daemon::fail_with_log(std::string_view what) const {
    const std::string log = read_file(log_).value_or("");
    const std::string_view tail = std::string_view(log).substr(log.size() - std::min(log.size(), log_tail_bytes));
    throw Fault(fmt::format("{} {}. Its log {}{}", program_.string(), what,
                            trim(tail).empty() ? "is empty." : "ends:\n", trim(tail)));
}

void Daemon::spawn() {
    std::vector<char*> words(arguments_.size() + 1);
    std::ranges::transform(arguments_, words.begin(), [](std::string& word) { return word.data(); });
    const Descriptor output(::open(log_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
    const pid_t id = output ? ::fork() : -1;
    if (id < 0) {
        throw_system_fault("starting " + program_.string());
    }
    if (id == 0) {
        ::setpgid(0, 0);
        // A benchmark that is killed outright must not leave its servers running.
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        ::dup2(output.get(), STDOUT_FILENO);
        ::dup2(output.get(), STDERR_FILENO);
        ::execv(program_.c_str(), words.data());
        ::_exit(127);
    }
    ::setpgid(id, id);
    process_ = id;
}

int Daemon::end(int signal) {
    ::kill(process_, signal);
    for (const Stopwatch waited; !has_ended(process_) && waited.seconds() < start_or_stop_seconds_max;) {
        std::this_thread::sleep_for(poll_interval);
    }
    ::kill(-process_, SIGKILL);
    int status = 0;
    ::waitpid(std::exchange(process_, -1), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace ft::bench
