#pragma once

#include <cstdint>
#include <string>

#include "gitd/os/files.hpp"

namespace ft::client {

enum class Job { agent, planner };

/// What a command has answered, and what it says that this took.
struct AgentOutput {
    std::string answer;
    std::string model;
    std::uint64_t tokens = 0;
    std::uint64_t cost_micros = 0;
    bool is_error = false;
    bool used_tools = false;  ///< Known only of a ready-made command.
};

/// A command as it was typed: any shell command, or one of the ready-made `@claude[:MODEL]` and `@codex[:MODEL]`.
class AgentCommand {
public:
    /// Throws `Failure` for a ready-made one that does not exist.
    explicit AgentCommand(std::string typed);

    [[nodiscard]] bool is_ready_made() const { return typed_.starts_with('@'); }
    [[nodiscard]] std::string label() const;
    /// The coding agent whose reads can be captured, if it names one.
    [[nodiscard]] std::string tool() const;
    /// The program that the command starts, or nothing if only the shell can tell.
    [[nodiscard]] std::string program() const;

    /// The script to run with `sh -c`.
    [[nodiscard]] std::string script(Job job, bool is_confined) const;
    /// `task` itself, or for a ready-made one a prompt with it. A file in `prompts` replaces the built-in prompt.
    [[nodiscard]] std::string input(Job job, const std::string& task, const fs::path& prompts) const;
    /// Reads the command's standard output, and what it wrote to `$FT_USAGE`.
    [[nodiscard]] AgentOutput parse_output(const std::string& output, std::string_view usage) const;

private:
    std::string typed_;
    std::string model_;
};

/// `agent.md` or `planner.md`.
[[nodiscard]] std::string prompt_name(Job job);

}  // namespace ft::client
