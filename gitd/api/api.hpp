#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ft/error.hpp"
#include "gitd/api/route.hpp"

namespace ft {

class Catalog;
class Dispatcher;
class Previews;
class TextMeanings;
class HttpReply;
class Peers;
class Provider;
class UpstreamClient;
class UpstreamSync;
class Webhooks;

struct ApiRequest {
    std::string method;
    std::vector<std::string> path;  ///< The parts after `/api/`.
    std::map<std::string, std::string> query;
    std::optional<Caller> caller;
    std::string body;
    std::string proof;  ///< The signature or token of another host's webhook.
};

struct ApiAnswer {
    unsigned status = 200;
    std::string body;
    std::string allow;  ///< With status 405, the methods that the address takes.
    std::string content_type = "application/json";
};

/// Where a call's answer goes. The functions may be called from any thread.
struct Responder {
    /// Called once.
    std::function<void(Result<ApiAnswer>)> respond;
    /// Takes a task to run if the caller goes away unanswered. Null where that cannot be told.
    std::function<void(std::function<void()>)> on_hang_up;
    /// Set if the caller accepts server-sent events. A call that sends those uses it in place of `respond`.
    std::shared_ptr<HttpReply> stream;
};

/// The services that the API's calls reach beside the catalog.
struct ApiServices {
    Dispatcher* checks = nullptr;
    const UpstreamClient* upstreams = nullptr;
    const UpstreamSync* sync = nullptr;
    Webhooks* webhooks = nullptr;                          ///< Null unless a server is running.
    Peers* peers = nullptr;                                ///< Null unless it is a node of a cluster.
    const Provider* provider = nullptr;                    ///< Null unless people sign in through one.
    Previews* previews = nullptr;                          ///< Null unless a server is running.
    TextMeanings* meanings = nullptr;                      ///< Null without an embeddings endpoint.
    const std::atomic<bool>* is_config_refused = nullptr;  ///< Null unless a server is running.
};

/// The JSON API. A call may park its thread. Safe to call from any thread.
class Api {
public:
    Api(Catalog& catalog, ApiServices services);

    /// `path` is as in `ApiRequest`.
    [[nodiscard]] Need need_of(std::string_view method, const std::vector<std::string>& path) const;
    /// The answer may come after this has returned.
    void serve(const ApiRequest& request, const Responder& responder) const;
    /// Waits for the answer.
    [[nodiscard]] Result<ApiAnswer> call(const ApiRequest& request) const;

private:
    Catalog* catalog_;
    ApiServices services_;
    std::vector<Route> routes_;
};

[[nodiscard]] std::vector<Route> all_routes();
[[nodiscard]] std::vector<Route> account_routes();
[[nodiscard]] std::vector<Route> activity_routes();
[[nodiscard]] std::vector<Route> branch_routes();
[[nodiscard]] std::vector<Route> check_routes();
[[nodiscard]] std::vector<Route> cluster_routes();
[[nodiscard]] std::vector<Route> contest_routes();
[[nodiscard]] std::vector<Route> conversation_routes();
[[nodiscard]] std::vector<Route> event_routes();
[[nodiscard]] std::vector<Route> history_routes();
[[nodiscard]] std::vector<Route> intent_routes();
[[nodiscard]] std::vector<Route> preview_routes();
[[nodiscard]] std::vector<Route> release_routes();
[[nodiscard]] std::vector<Route> repository_routes();
[[nodiscard]] std::vector<Route> request_routes();
[[nodiscard]] std::vector<Route> review_routes();
[[nodiscard]] std::vector<Route> runner_routes();
[[nodiscard]] std::vector<Route> server_routes();
[[nodiscard]] std::vector<Route> sign_in_routes();
[[nodiscard]] std::vector<Route> test_routes();
[[nodiscard]] std::vector<Route> upstream_routes();

}  // namespace ft
