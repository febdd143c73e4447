#pragma once

#include "gitd/mcp/tool_call.hpp"

namespace ft {

/// Shows a proposal with its comments, adds a comment, or decides on it.
void review_tool(const ToolCall& call);

}  // namespace ft
