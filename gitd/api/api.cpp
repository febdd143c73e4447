#include "gitd/api/api.hpp"

#include "gitd/api/call.hpp"

namespace ft {
namespace {

/// What stands at each `*`, if `path` fits `pattern`.
std::optional<std::vector<std::string>> match(std::string_view pattern, const std::vector<std::string>& path) {
    const std::vector<std::string_view> wanted = split(pattern, '/');
    if (path.size() != wanted.size() + 1 || path[0] != "v1") {
        return std::nullopt;
    }
    std::vector<std::string> chosen;
    for (std::size_t at = 0; at < wanted.size(); ++at) {
        if (wanted[at] == "*") {
            chosen.push_back(path[at + 1]);
        } else if (wanted[at] != path[at + 1]) {
            return std::nullopt;
        }
    }
    return chosen;
}

void run_handler(const Route& route, const Call& call, const Responder& responder) {
    if (const auto* plain = std::get_if<PlainHandler>(&route.handler)) {
        responder.respond((*plain)(call));
    } else if (const auto* in_repository = std::get_if<RepositoryHandler>(&route.handler)) {
        responder.respond((*in_repository)(call, *call.repository()));
    } else {
        std::get<WaitingHandler>(route.handler)(call, *call.repository(), responder);
    }
}

ApiAnswer method_not_allowed(const std::string& methods) {
    ApiAnswer refusal = answer({{"error",
                                 {{"code", "method-not-allowed"},
                                  {"message", "this address does not take that method"},
                                  {"hint", "it takes " + methods},
                                  {"retryable", false}}}},
                               405);
    refusal.allow = methods;
    return refusal;
}

}  // namespace

std::vector<Route> all_routes() {
    std::vector<Route> all = account_routes();
    for (const auto routes :
         {activity_routes, branch_routes, check_routes, cluster_routes, contest_routes, conversation_routes,
          release_routes, request_routes, event_routes, history_routes, intent_routes, repository_routes, review_routes,
          runner_routes, server_routes, sign_in_routes, upstream_routes, preview_routes, test_routes}) {
        std::ranges::copy(routes(), std::back_inserter(all));
    }
    return all;
}

Api::Api(Catalog& catalog, ApiServices services) : catalog_(&catalog), services_(services), routes_(all_routes()) {}

Need Api::need_of(std::string_view method, const std::vector<std::string>& path) const {
    const auto route = std::ranges::find_if(
        routes_, [&](const Route& one) { return one.method == method && match(one.pattern, path); });
    return route != routes_.end() ? route->need : Need::read;
}

void Api::serve(const ApiRequest& request, const Responder& responder) const {
    std::string methods;
    for (const Route& route : routes_) {
        auto chosen = match(route.pattern, request.path);
        if (chosen && route.method == request.method) {
            answer_failures(route.pattern, responder, [&] {
                run_handler(route, Call(*catalog_, services_, request, std::move(*chosen), route.permit), responder);
            });
            return;
        }
        methods.append(chosen && !methods.empty() ? ", " : "").append(chosen ? route.method : "");
    }
    responder.respond(methods.empty()
                          ? fail(ErrorKind::not_found, "there is no such call", "docs/reference/api.md lists them")
                          : Result<ApiAnswer>(method_not_allowed(methods)));
}

Result<ApiAnswer> Api::call(const ApiRequest& request) const {
    const auto answered = std::make_shared<std::promise<Result<ApiAnswer>>>();
    auto result = answered->get_future();
    serve(request, {[answered](Result<ApiAnswer> given) { answered->set_value(std::move(given)); }, {}});
    return result.get();
}

}  // namespace ft
