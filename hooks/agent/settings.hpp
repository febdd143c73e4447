#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ft/error.hpp"

namespace ft::agent {

/// A coding agent, and how its settings name a hook.
struct Tool {
    std::string_view name;
    /// From the worktree's root, the file for one person's settings, where the tool has one apart from the next.
    std::string_view own_file;
    /// The file that a team commits, and also, from the home directory, the user's.
    std::string_view shared_file;
    std::string_view home_variable;  ///< Names the directory of the user's file, if that is not the usual one.
    std::string_view events;         ///< With spaces between.
    std::string_view matcher;        ///< The tools that read, and those that edit: a notice may follow either.
    bool grouped = true;             ///< An event lists groups of hooks, and not hooks.
    std::string_view next_step;
};

inline constexpr std::array<Tool, 3> tools{{
    {"claude", ".claude/settings.local.json", ".claude/settings.json", "CLAUDE_CONFIG_DIR",
     "PostToolUse PostToolUseFailure PreToolUse", "Bash|Read|Grep|Glob|Edit|Write|NotebookEdit", true,
     "Start a new Claude Code session to load it."},
    {"codex", ".codex/hooks.json", ".codex/hooks.json", "CODEX_HOME", "PostToolUse", "Bash|apply_patch", true,
     "Start Codex again to load it."},
    {"cursor", ".cursor/hooks.json", ".cursor/hooks.json", "", "postToolUse postToolUseFailure",
     "Shell|Read|Grep|Glob|Write", false, "Cursor loads it by itself."},
}};

// Longer than the hook allows itself, so that the tool never has to report it.
inline constexpr int hook_timeout_seconds = 10;

/// The shell command that runs the hook in the `git-ft` at `program`, and succeeds even if that has gone. It prefers
/// `git-ft-hook`, which starts faster.
[[nodiscard]] std::string hook_command(std::string_view program);

/// The capture hook as a tool's settings have it for the tool's first event.
struct InstalledHook {
    std::size_t group = 0;
    std::size_t position = 0;  ///< Within the group.
    std::string matcher;
    std::string command;
    std::int64_t timeout_seconds = 0;
};

[[nodiscard]] std::optional<InstalledHook> find_hook(const Tool& tool, std::string_view settings);

/// `settings` with `command` as the capture hook, in the same indentation and line ends. Settings that have the hook
/// come back byte for byte. Fails if they are not JSON of the shape that the tool reads.
[[nodiscard]] Result<std::string> with_hook(const Tool& tool, std::string_view settings, const std::string& command);

}  // namespace ft::agent
