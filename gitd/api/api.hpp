#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ft/error.hpp"
#include "gitd/auth/access.hpp"

namespace ft {

class Catalog;
class Call;
class HttpReply;
class Webhooks;

struct ApiRequest {
    std::string method;
    std::vector<std::string> path;  ///< The parts after `/api/`.
    std::map<std::string, std::string> query;
    std::optional<Caller> caller;
    std::string body;
    std::string proof;  ///< With which another host's webhook shows that it knows a secret.
};

struct ApiAnswer {
    unsigned status = 200;
    std::string body;
    std::string allow;  ///< With status 405, the methods that the address takes.
    std::string content_type = "application/json";
};

/// Where a call's answer goes. Both may be called from any thread.
struct Responder {
    /// Called once.
    std::function<void(Result<ApiAnswer>)> respond;
    /// Takes a task to run if the caller goes away unanswered. Null where that cannot be told.
    std::function<void(std::function<void()>)> on_hang_up;
    /// Set if the caller accepts server-sent events. A call that sends those uses it in place of `respond`.
    std::shared_ptr<HttpReply> stream;
};

struct Route {
    std::string_view method;
    std::string_view pattern;  ///< Below `/api/v1/`, with `*` for each part that the caller chooses.
    ApiAnswer (*handler)(const Call&) = nullptr;
    /// In place of `handler`, for a call that holds no thread while it waits. It either throws or has the answer sent.
    void (*starter)(const Call&, const Responder&) = nullptr;
};

/// The JSON API. A call may park its thread. Safe to call from any thread.
class Api {
public:
    /// Only a running server has `webhooks`.
    explicit Api(Catalog& catalog, Webhooks* webhooks = nullptr);

    /// The answer may come after this has returned.
    void serve(const ApiRequest& request, const Responder& responder) const;
    /// Waits for the answer.
    [[nodiscard]] Result<ApiAnswer> call(const ApiRequest& request) const;

private:
    Catalog* catalog_;
    Webhooks* webhooks_;
    std::vector<Route> routes_;
};

[[nodiscard]] std::vector<Route> all_routes();
[[nodiscard]] std::vector<Route> account_routes();
[[nodiscard]] std::vector<Route> activity_routes();
[[nodiscard]] std::vector<Route> check_routes();
[[nodiscard]] std::vector<Route> cluster_routes();
[[nodiscard]] std::vector<Route> contest_routes();
[[nodiscard]] std::vector<Route> event_routes();
[[nodiscard]] std::vector<Route> history_routes();
[[nodiscard]] std::vector<Route> intent_routes();
[[nodiscard]] std::vector<Route> release_routes();
[[nodiscard]] std::vector<Route> repository_routes();
[[nodiscard]] std::vector<Route> request_routes();
[[nodiscard]] std::vector<Route> review_routes();
[[nodiscard]] std::vector<Route> runner_routes();
[[nodiscard]] std::vector<Route> server_routes();
[[nodiscard]] std::vector<Route> upstream_routes();

}  // namespace ft
