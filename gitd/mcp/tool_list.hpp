#pragma once

#include <string_view>

namespace ft {

/// What a client is told about the server as a whole.
[[nodiscard]] std::string_view mcp_instructions();

/// The tools as a JSON array, without the `repo` argument that each takes.
[[nodiscard]] std::string_view mcp_tool_list();

}  // namespace ft
