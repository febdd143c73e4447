#include "bench/drive/server.hpp"

#include <csignal>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/drive/interrupt.hpp"
#include "bench/drive/pack.hpp"
#include "bench/drive/push.hpp"
#include "bench/stopwatch.hpp"

namespace ft::bench {
namespace {

constexpr double start_or_stop_seconds_max = 120;
constexpr std::size_t log_tail_bytes = 2000;
constexpr std::chrono::milliseconds poll_interval{1};

pid_t spawn_gitd(const fs::path& program, const fs::path& data, const fs::path& log) {
    const Descriptor output(::open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
    const pid_t id = output ? ::fork() : -1;
    if (id < 0) {
        throw_system_fault("starting " + program.string());
    }
    if (id == 0) {
        ::setpgid(0, 0);
        // A benchmark that is killed outright must not leave its server running.
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        ::dup2(output.get(), STDOUT_FILENO);
        ::dup2(output.get(), STDERR_FILENO);
        ::execl(program.c_str(), program.c_str(), "serve", "--data", data.c_str(), "--http", "127.0.0.1:0", "--ssh",
                "127.0.0.1:0", nullptr);
        ::_exit(127);
    }
    ::setpgid(id, id);
    return id;
}

/// Leaves the process unreaped, so that its id still names its group and nobody else's.
bool has_ended(pid_t process) {
    siginfo_t ended{};
    return ::waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
}

}  // namespace

int Server::Group::end(int signal) {
    ::kill(leader, signal);
    for (const Stopwatch waited; !has_ended(leader) && waited.seconds() < start_or_stop_seconds_max;) {
        std::this_thread::sleep_for(poll_interval);
    }
    ::kill(-leader, SIGKILL);
    int status = 0;
    ::waitpid(std::exchange(leader, -1), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Server::Group::~Group() {
    if (leader > 0) {
        end(SIGKILL);
    }
}

Server::Server(fs::path program, fs::path home) : program_(std::move(program)), home_(std::move(home)) {
    fs::create_directories(home_);
    start();
    owner_token_ = trim(read_file(data() / "owner.token").value_or(""));
    auto keys = parse_keys(call("GET", keys_url_path));
    if (!keys) {
        throw Fault("reading the server's keys: " + keys.error().message);
    }
    keys_ = std::move(*keys);
    call("POST", "/api/v1/repos", fmt::format(R"({{"name": "{}"}})", repository_name));
}

void Server::start() {
    ensure(group_.leader < 0, "only a stopped server is started");
    const fs::path endpoints = data() / "endpoints.json";
    fs::remove(endpoints);
    group_.leader = spawn_gitd(program_, data(), home_ / "gitd.log");
    for (const Stopwatch waited; !fs::exists(endpoints);) {
        stop_if_interrupted();
        if (has_ended(group_.leader) || waited.seconds() > start_or_stop_seconds_max) {
            fail_with_log(fmt::format("did not start (exit code {})", group_.end(SIGKILL)));
        }
        std::this_thread::sleep_for(poll_interval);
    }
    const std::string address = read_field(read_file(endpoints).value_or(""), "http");
    port_ = parse_number<std::uint16_t>(std::string_view(address).substr(address.rfind(':') + 1)).value_or(0);
}

void Server::stop() {
    ensure(group_.leader > 0, "only a running server is stopped");
    if (const int code = group_.end(SIGTERM); code != 0) {
        fail_with_log(fmt::format("did not stop cleanly (exit code {})", code));
    }
}

void Server::kill() {
    ensure(group_.leader > 0, "only a running server is killed");
    if (const int code = group_.end(SIGKILL); code != 128 + SIGKILL) {
        fail_with_log(fmt::format("had ended by itself (exit code {})", code));
    }
}

void Server::import(const Project& project) {
    const std::string body = encode_push(trunk_ref, project.commit, encode_pack(project.objects.all(), ObjectSet{}));
    const PushReply reply = parse_push_reply(Connection(port_).exchange(push_request(owner_token_, body)));
    if (!reply.accepted) {
        throw Fault("the server refused the first commit: " + reply.messages);
    }
}

std::vector<Agent> Server::add_agents(std::size_t count) {
    std::vector<Agent> agents;
    for (std::size_t number = 1; number <= count; ++number) {
        const std::string name = fmt::format("agent-{}", number);
        const std::string user =
            call("POST", "/api/v1/users", fmt::format(R"({{"name": "{}", "role": "agent"}})", name));
        agents.push_back({name, read_field(user, "token")});
    }
    return agents;
}

void Server::maintain() {
    post("maintain");
}

std::string Server::post(std::string_view path, std::string_view json) {
    return call("POST", fmt::format("/api/v1/repos/{}/{}", repository_name, path), json);
}

std::string Server::get(std::string_view path) {
    return call("GET", fmt::format("/api/v1/repos/{}/{}", repository_name, path));
}

void Server::patch(std::string_view path, std::string_view json) {
    call("PATCH", fmt::format("/api/v1/repos/{}/{}", repository_name, path), json);
}

std::string Server::url(std::string_view token) const {
    return fmt::format("http://x:{}@127.0.0.1:{}/{}.git", token, port_, repository_name);
}

fs::path Server::bare_repository() const {
    return data() / "repos" / fmt::format("{}.git", repository_name);
}

std::string Server::call(std::string_view method, std::string_view target, std::string_view json) {
    Response response =
        Connection(port_).exchange({method, target, owner_token_, json.empty() ? "" : "application/json", json});
    if (response.status / 100 != 2) {
        fail_with_log(fmt::format("answered {} {} with {} {}", method, target, response.status, trim(response.body)));
    }
    return std::move(response.body);
}

void Server::fail_with_log(std::string_view what) const {
    const std::string log = read_file(home_ / "gitd.log").value_or("");
    const std::string_view tail = std::string_view(log).substr(log.size() - std::min(log.size(), log_tail_bytes));
    throw Fault(fmt::format("{} {}. Its log ends:\n{}", program_.string(), what, trim(tail)));
}

}  // namespace ft::bench
