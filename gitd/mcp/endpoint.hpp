#pragma once

#include <mutex>

#include "gitd/api/api.hpp"
#include "gitd/http/message.hpp"

namespace ft {

struct McpRequest {
    HttpRequest http;
    std::optional<Caller> caller;
    std::string default_repository;
    std::string body;
};

/// The Model Context Protocol over Streamable HTTP, with no sessions. Safe to call from any thread.
class McpEndpoint {
public:
    McpEndpoint(Catalog& catalog, const Api& api) : catalog_(&catalog), api_(&api) {}

    /// Answers a request that its head alone rules out, and then returns false.
    [[nodiscard]] static bool accepts(const HttpRequest& request, HttpReply& reply);
    /// Answers for a request whose token or body could not be read.
    static void refuse(HttpReply& reply, const Error& error);

    /// Takes one message. It may park the thread, and the answer may come after it has returned.
    void serve(const McpRequest& request, const std::shared_ptr<HttpReply>& reply);

private:
    struct Message;
    struct Wait;

    void call(const McpRequest& request, Message& message, const std::shared_ptr<HttpReply>& reply);
    void cancel(const std::string& key);

    Catalog* catalog_;
    const Api* api_;
    std::mutex mutex_;
    /// Takes that may be waiting, by token and request id.
    std::map<std::string, std::weak_ptr<Wait>> waits_;
    std::size_t sweep_at_ = 0;
};

}  // namespace ft
