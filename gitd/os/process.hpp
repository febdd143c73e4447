#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gitd/os/files.hpp"

namespace ft {

/// A program to run. No shell reads it.
struct Command {
    std::vector<std::string> arguments;    ///< The first is looked up in `PATH`.
    fs::path directory;                    ///< Empty for this process's own.
    std::vector<std::string> environment;  ///< `NAME=value`, on top of this process's own.
    /// Leaves out this process's `GIT_` variables and the user's and system's git configuration.
    bool isolate_git = false;
    fs::path input_file;  ///< If set, the program reads this instead of a pipe.
    /// Held until the program has ended, for what must stay in place while it runs.
    std::shared_ptr<const void> kept;
    /// After this long without output, `Child::communicate` passes on an empty piece.
    std::chrono::milliseconds silence{1000};
    /// The program has no terminal and gets no Ctrl-C, and all that it has started is killed when it ends.
    bool own_session = false;
    int extra_descriptor = -1;  ///< If set, the program has it as descriptor 3.
};

/// A running program with a pipe on each standard stream. The destructor kills it if it still runs.
class Child {
public:
    /// Gets each piece of a stream as it comes. Returns false to have the program killed.
    using Sink = std::function<bool(std::string_view)>;

    /// Throws `Fault` if the program cannot be started.
    explicit Child(const Command& command);
    ~Child();

    [[nodiscard]] pid_t id() const { return id_; }

    /// Hands over the pipe to the program's input, for a caller that writes it bit by bit.
    [[nodiscard]] Descriptor take_input() { return std::move(input_); }
    /// Hands over the pipe from its output, for a caller that has a dialogue with it.
    [[nodiscard]] Descriptor take_output() { return std::move(output_); }

    /// Writes `input` and closes the pipe, passes on both outputs until they end, and returns the exit code: 128 plus
    /// the signal if one ended it. While the program is silent, `output` gets an empty piece now and then.
    int communicate(std::string_view input, const Sink& output, const Sink& errors);

private:
    void kill() const;
    [[nodiscard]] bool has_exited() const;
    int wait();

    std::shared_ptr<const void> kept_;
    std::chrono::milliseconds silence_;
    bool own_session_;
    pid_t id_ = -1;
    Descriptor input_;
    Descriptor output_;
    Descriptor errors_;
};

struct Finished {
    int exit_code = 0;
    std::string output;
    std::string errors;
};

[[nodiscard]] Finished run(const Command& command, std::string_view input = {});

/// The output of a command that must succeed; throws `Fault` with what it said otherwise.
std::string run_or_throw(const Command& command, std::string_view input = {});

/// The file that this process runs, even if it has been replaced since.
[[nodiscard]] fs::path own_program();

}  // namespace ft
