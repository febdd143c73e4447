#pragma once

#include "gitd/client/command_line.hpp"

/// A program's man page and its shell completion, both made from the commands that it declares.
namespace ft::client {

struct Manual {
    std::string page;   ///< As in `man git-ft`.
    std::string typed;  ///< As in `git ft`.
    std::string summary;
    std::string examples;
    std::vector<Subcommand> commands;
    std::vector<Parameter> shared;  ///< Taken by every command that runs.
};

/// Answers `--man`, and `--complete WORD...` with what may follow those words. Returns false for other arguments.
[[nodiscard]] bool describe_program(const Manual& manual, std::span<const char* const> arguments);

}  // namespace ft::client
