#pragma once

#include <optional>
#include <string>

#include "gitd/api/api.hpp"
#include "gitd/api/call.hpp"
#include "gitd/mcp/read_set.hpp"

namespace ft {

/// What a tool is given.
struct ToolCall {
    const Api& api;
    const std::optional<Caller>& caller;
    RepositoryPtr repository;
    std::string arguments;  ///< Without `repo` and `branch`.
    std::string branch;     ///< Empty for trunk.
    Responder responder;

    [[nodiscard]] Body body(std::initializer_list<std::string_view> fields) const { return {arguments, fields}; }
    [[nodiscard]] bool may_propose() const {
        return belongs_to(caller, *repository) && caller->pusher.role >= Role::agent;
    }
    [[nodiscard]] Ledger ledger() const { return or_fail(repository->ledger_of(branch)); }
    [[nodiscard]] McpReadSet read_set() const { return {*repository, caller->pusher, branch}; }
    void reply(const Json& result) const { responder.respond(ApiAnswer{200, one_line(result), {}}); }

    /// A call of the API, below the repository.
    [[nodiscard]] ApiRequest request(std::string method, std::vector<std::string> path, std::string text = {}) const {
        path.insert(path.begin(), {"v1", "repos", repository->settings().name});
        return {std::move(method), std::move(path), {{"branch", branch}}, caller, std::move(text)};
    }
};

}  // namespace ft
