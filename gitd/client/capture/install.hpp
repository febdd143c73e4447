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

}  // namespace ft::client
