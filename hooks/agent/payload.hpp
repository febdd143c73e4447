#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hooks/agent/sight.hpp"

namespace ft::agent {

/// A finished tool call, as Claude Code, Codex or Cursor reports it to a hook.
struct ToolCall {
    fs::path directory;
    /// Claude Code's shell keeps its directory, so what it reports may be where the script ended.
    bool directory_may_be_final = false;
    std::string script;  ///< If the tool is a shell.
    Sights sights;       ///< If it is any other.
};

/// None unless `payload` is JSON that tells of a tool call.
[[nodiscard]] std::optional<ToolCall> parse_tool_call(std::string_view payload);

/// All that the call looked at. `earlier_directory` is the one that the call before it reported, if that is known.
[[nodiscard]] Sights sights_of(const ToolCall& call, const fs::path& earlier_directory, const fs::path& home);

}  // namespace ft::agent
