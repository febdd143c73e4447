#pragma once

#include <nlohmann/json_fwd.hpp>

#include "gitd/api/api.hpp"

namespace ft {

struct ToolRequest {
    std::string name;
    std::optional<Caller> caller;
    std::string default_repository;  ///< Empty if the address names none.
};

/// The tools that `caller` may use, as `tools/list` gives them.
[[nodiscard]] nlohmann::json tools_for(const std::optional<Caller>& caller);
[[nodiscard]] bool is_tool(const std::string& name);

/// Answers as the API does, with a JSON object or an error. A proposal that has not landed gets a status of 409.
void call_tool(Catalog& catalog, const Api& api, const ToolRequest& call, nlohmann::json arguments,
               const Responder& responder);

}  // namespace ft
