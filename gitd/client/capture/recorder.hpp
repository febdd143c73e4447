#pragma once

#include <string_view>

namespace ft::client {

/// Adds what one tool call read to the log of each worktree that it looked into, if `git ft setup` has run in that
/// clone. `payload` is what the agent gave its hook.
void record_tool_call(std::string_view payload);

}  // namespace ft::client
