#pragma once

#include "gitd/client/clone.hpp"
#include "hooks/agent/settings.hpp"

namespace ft::client {

/// An edit of one agent's settings, worked out before anything is written.
struct HookInstall {
    const agent::Tool* tool = nullptr;
    fs::path file;
    std::optional<std::string> new_text;  ///< None if the hook is there already.
    std::string hidden;                   ///< The path to keep out of `git status`, if any.
};

/// `scope` is `worktree`, `user` or `project`.
[[nodiscard]] HookInstall plan_hook(const Clone& clone, const std::string& tool_name, const std::string& scope);

void install_hook(const Clone& clone, const HookInstall& install);

/// The file with the user's own settings for `tool`.
[[nodiscard]] fs::path users_settings_file(const agent::Tool& tool);

/// Whether git will give the hooks to each new worktree. It cannot if another program has taken git's own hooks.
[[nodiscard]] bool reaches_new_worktrees(const Clone& clone);

}  // namespace ft::client
