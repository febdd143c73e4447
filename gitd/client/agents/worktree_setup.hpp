#pragma once

#include "gitd/client/agents/attempt_worktree.hpp"

namespace ft::client {

/// Gives the worktree what the policy's `[work] setup` leaves, from the clone's cache if that has it. Returns those
/// paths, each directory with a final slash. An error's message has the end of the set-up's output.
[[nodiscard]] Result<Words> run_worktree_setup(const AttemptWorktree& worktree, const std::function<bool()>& abandon,
                                               const std::function<void(std::string_view)>& tell_progress);

}  // namespace ft::client
