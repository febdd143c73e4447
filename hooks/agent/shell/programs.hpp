#pragma once

#include <optional>
#include <span>

#include "hooks/agent/reads/observed_read.hpp"

/// What the programs that agents read with do to files and pipes.
namespace ft::agent::shell {

/// What the text in a pipe was made from.
struct Flow {
    ObservedReads reads;
    /// The text is one file, line for line, so that a later program's line numbers can be traced back.
    bool traceable = false;

    /// The flow after a program has turned its text into something else.
    [[nodiscard]] Flow digested() const;
    void append(const Flow& more);
};

struct Invocation {
    std::string_view program;
    std::span<const std::string> arguments;
    fs::path directory;
    std::optional<Flow> input;  ///< None unless standard input is a pipe or a file.

    /// The files that `operands` name, or the input if they name none.
    [[nodiscard]] Flow read(std::span<const std::string> operands) const;
};

/// The output of a program that prints files, such as `cat`, `sed` or `git-show`. None for any other.
[[nodiscard]] std::optional<Flow> run_reader(const Invocation& call);

/// The output of a program that searches or lists, such as `rg`, `ls` or `git-grep`. None for any other.
[[nodiscard]] std::optional<Flow> run_searcher(const Invocation& call);

/// What any other program may have shown: the files that its arguments name, and a search that it may be wrapping.
[[nodiscard]] Flow run_unknown(const Invocation& call);

}  // namespace ft::agent::shell
