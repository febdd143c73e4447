#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ft/error.hpp"
#include "gitd/auth/access.hpp"

namespace ft {

class Catalog;
class Call;

struct ApiRequest {
    std::string method;
    std::vector<std::string> path;  ///< The parts after `/api/`.
    std::map<std::string, std::string> query;
    std::optional<Caller> caller;
    std::string body;
};

struct ApiAnswer {
    unsigned status = 200;
    std::string body;
    std::string allow;  ///< With status 405, the methods that the address takes.
};

struct Route {
    std::string_view method;
    std::string_view pattern;  ///< Below `/api/v1/`, with `*` for each part that the caller chooses.
    ApiAnswer (*handler)(const Call&);
};

/// The JSON API. A call may park its thread. Safe to call from any thread.
class Api {
public:
    explicit Api(Catalog& catalog);

    [[nodiscard]] Result<ApiAnswer> call(const ApiRequest& request) const;

private:
    Catalog* catalog_;
    std::vector<Route> routes_;
};

[[nodiscard]] std::vector<Route> account_routes();
[[nodiscard]] std::vector<Route> repository_routes();
[[nodiscard]] std::vector<Route> server_routes();

}  // namespace ft
