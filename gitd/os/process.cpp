#include "gitd/os/process.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ft/error.hpp"
#include "ft/text.hpp"

namespace ft {
namespace {

struct Pipe {
    Descriptor reading;
    Descriptor writing;

    Pipe() {
        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
            throw_system_fault("making a pipe");
        }
        reading = Descriptor(ends[0]);
        writing = Descriptor(ends[1]);
    }
};

std::vector<std::string> environment_for(const Command& command) {
    std::vector<std::string> variables = command.environment;
    if (command.isolate_git) {
        variables.insert(variables.end(), {"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C"});
    }
    const auto own = std::ssize(variables);
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view name = cut(*entry, '=').first;
        const bool replaced = std::any_of(variables.begin(), variables.begin() + own,
                                          [&](const std::string& set) { return cut(set, '=').first == name; });
        if (!replaced && !(command.isolate_git && name.starts_with("GIT_"))) {
            variables.emplace_back(*entry);
        }
    }
    return variables;
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (const std::string& text : texts) {
        pointers.push_back(const_cast<char*>(text.c_str()));
    }
    pointers.push_back(nullptr);
    return pointers;
}

pid_t spawn(const Command& command, const std::array<int, 3>& streams) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; ++stream) {
        posix_spawn_file_actions_adddup2(&actions, streams.at(stream), stream);
    }
    if (command.extra_descriptor >= 0) {
        posix_spawn_file_actions_adddup2(&actions, command.extra_descriptor, 3);
    }
    if (!command.input_file.empty()) {
        posix_spawn_file_actions_addopen(&actions, 0, command.input_file.c_str(), O_RDONLY, 0);
    }
    // Libraries open sockets without close-on-exec, and a child that kept one would hold its connection open.
    posix_spawn_file_actions_addclosefrom_np(&actions, command.extra_descriptor < 0 ? 3 : 4);
    if (!command.directory.empty()) {
        posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
    }
    // The child starts with ordinary signals, whatever this process blocks or ignores.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | (command.own_session ? POSIX_SPAWN_SETSID : 0));

    const std::vector<std::string> environment = environment_for(command);
    pid_t id = -1;
    const int failure = posix_spawnp(&id, command.arguments.at(0).c_str(), &actions, &attributes,
                                     pointers_to(command.arguments).data(), pointers_to(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
        errno = failure;
        throw_system_fault("starting " + command.arguments.at(0));
    }
    return id;
}

void feed(Descriptor& pipe, std::string_view& input) {
    const ssize_t written = ::write(pipe.get(), input.data(), input.size());
    input.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : 0);
    if (input.empty() || (written < 0 && errno != EAGAIN && errno != EINTR)) {
        pipe.close();
    }
}

bool drain(Descriptor& pipe, const Child::Sink& sink) {
    std::array<char, 65536> buffer;
    const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EINTR)) {
        pipe.close();
    }
    return count <= 0 || sink({buffer.data(), static_cast<std::size_t>(count)});
}

}  // namespace

Child::Child(const Command& command)
    : kept_(command.kept), silence_(command.silence), own_session_(command.own_session) {
    // Writing to a program that has exited must be an error, not the end of this one.
    [[maybe_unused]] static const auto previous = std::signal(SIGPIPE, SIG_IGN);
    Pipe input;
    Pipe output;
    Pipe errors;
    id_ = spawn(command, {input.reading.get(), output.writing.get(), errors.writing.get()});
    input_ = std::move(input.writing);
    output_ = std::move(output.reading);
    errors_ = std::move(errors.reading);
}

Child::~Child() {
    if (id_ > 0) {
        kill();
        wait();
    }
}

int Child::communicate(std::string_view input, const Sink& output, const Sink& errors) {
    if (input.empty()) {
        input_.close();
    } else {
        ::fcntl(input_.get(), F_SETFL, O_NONBLOCK);
    }
    bool wanted = true;
    while (wanted && (output_ || errors_)) {
        std::array<pollfd, 3> ready{
            {{input_.get(), POLLOUT, 0}, {output_.get(), POLLIN, 0}, {errors_.get(), POLLIN, 0}}};
        // Processes that the program has left running may hold its pipes open.
        const bool is_over = own_session_ && has_exited();
        if (is_over) {
            kill();
        }
        if (::poll(ready.data(), ready.size(), static_cast<int>(silence_.count())) == 0) {
            wanted = !is_over && output({});
        }
        if (ready[0].revents != 0) {
            feed(input_, input);
        }
        wanted = wanted && (ready[1].revents == 0 || drain(output_, output));
        wanted = wanted && (ready[2].revents == 0 || drain(errors_, errors));
    }
    input_.close();
    // The program may have closed its streams and still be running.
    for (std::chrono::milliseconds pause{1}; own_session_ && wanted && !has_exited();
         pause = std::min(pause * 2, silence_)) {
        std::this_thread::sleep_for(pause);
        wanted = output({});
    }
    if (!wanted || own_session_) {
        kill();
    }
    return wait();
}

void Child::kill() const {
    ::kill(own_session_ ? -id_ : id_, SIGKILL);
}

/// Does not reap the program, so that its id is not given to another process.
bool Child::has_exited() const {
    siginfo_t ended{};
    return ::waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == id_;
}

int Child::wait() {
    int status = 0;
    while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    id_ = -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Finished run(const Command& command, std::string_view input) {
    Finished finished;
    const auto into = [](std::string& text) {
        return [&text](std::string_view piece) {
            text += piece;
            return true;
        };
    };
    finished.exit_code = Child(command).communicate(input, into(finished.output), into(finished.errors));
    return finished;
}

std::string run_or_throw(const Command& command, std::string_view input) {
    Finished finished = run(command, input);
    if (finished.exit_code != 0) {
        const std::string name =
            command.arguments[0] + (command.arguments.size() > 1 ? " " + command.arguments[1] : "");
        throw Fault(name + " failed: " + std::string(trim(finished.errors)));
    }
    return std::move(finished.output);
}

fs::path own_program() {
    constexpr std::string_view mark = " (deleted)";
    std::error_code no_proc;
    const std::string path = fs::read_symlink("/proc/self/exe", no_proc);
    return path.substr(0, path.size() - (path.ends_with(mark) ? mark.size() : 0));
}

}  // namespace ft
