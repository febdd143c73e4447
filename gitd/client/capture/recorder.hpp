#pragma once

#include "hooks/agent/payload.hpp"

namespace ft::client {

struct RecordedCall {
    /// The roots of the worktrees whose clones do not send plain pushes through `git ft`.
    std::vector<std::filesystem::path> lacking_helper;
    std::vector<std::filesystem::path> lacking_follower;
    std::string notice;  ///< For the agent. It counts as shown.
};

/// Adds what one tool call read to the log of each worktree that it looked into, if `git ft setup` has run in that
/// clone.
[[nodiscard]] RecordedCall record_tool_call(const agent::ToolCall& call);

}  // namespace ft::client
