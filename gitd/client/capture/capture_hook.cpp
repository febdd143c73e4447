#include "gitd/client/capture/capture_hook.hpp"

#include <array>
#include <cstdio>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ft/limits.hpp"
#include "gitd/client/capture/recorder.hpp"
#include "gitd/client/push_url.hpp"

namespace ft::client {
namespace {

constexpr unsigned hook_seconds_max = 5;
// A payload carries the tool's whole output.
constexpr std::size_t payload_bytes_max = 32 * mebibyte;

/// Reads to the end even past the limit, so that the agent never writes to a closed pipe.
std::string read_payload() {
    std::string payload;
    std::array<char, 65536> buffer;
    for (ssize_t count = 0; (count = ::read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;) {
        payload.append(buffer.data(), payload.size() < payload_bytes_max ? static_cast<std::size_t>(count) : 0);
    }
    return payload;
}

/// The follower shares no stream and no session with the hook, so the agent does not wait for it.
void start_follower(const fs::path& git_ft, const fs::path& worktree) {
    if (::fork() != 0) {
        return;
    }
    const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0) {
        ::_exit(1);
    }
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        ::dup2(nothing, stream);
    }
    ::closefrom(STDERR_FILENO + 1);
    if (::setsid() > 0 && ::chdir(worktree.c_str()) == 0) {
        ::execl(git_ft.c_str(), git_ft.c_str(), "follow", nullptr);
    }
    ::_exit(1);
}

void record(const agent::ToolCall& call, const fs::path& git_ft) {
    const RecordedCall recorded = record_tool_call(call);
    if (!recorded.notice.empty()) {
        std::fputs(agent::answer_to(call, recorded.notice).c_str(), stdout);
        std::fflush(stdout);
    }
    for (const fs::path& worktree : recorded.lacking_helper) {
        fs::current_path(worktree);
        keep_helper_url(Clone());
    }
    for (const fs::path& worktree : recorded.lacking_follower) {
        start_follower(git_ft, worktree);
    }
}

/// Records the call in a child process, so that whatever ends it early leaves this one to make up for it.
bool record_in_time(const agent::ToolCall& call, const fs::path& git_ft) {
    const pid_t child = ::fork();
    if (child == 0) {
        ::alarm(hook_seconds_max);
        try {
            record(call, git_ft);
        } catch (const std::exception&) {
            ::_exit(1);
        }
        ::_exit(0);
    }
    int status = 0;
    return child > 0 && ::waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

void run_capture_hook(const fs::path& git_ft) {
    try {
        std::error_code gone;
        const auto call = agent::parse_tool_call(read_payload(), fs::current_path(gone));
        if (call && !record_in_time(*call, git_ft)) {
            record({.directory = call->directory,
                    .reads = {agent::everything_around(call->directory)},
                    .session = call->session},
                   git_ft);
        }
    } catch (const std::exception& fault) {
        std::fprintf(stderr, "warning: this call's reads were not captured: %s\n", fault.what());
    }
}

}  // namespace ft::client
