#include "gitd/http/needs.hpp"

#include <algorithm>
#include <array>

#include "ft/text.hpp"
#include "gitd/http/url.hpp"

namespace ft {
namespace {

// The parts of a repository that show what is queued, leased or running.
constexpr auto known_best_by_leader =
    std::to_array<std::string_view>({"status", "proposals", "intents", "runs", "releases", "webhooks", "activity"});

Need need_of_call(const std::string& method, std::vector<std::string> path) {
    const bool is_whole_server = path.size() == 2;
    path.resize(6);
    const std::string& group = path[1];
    const std::string part = group == "repos" ? path[3] : "";
    if (method != "GET" && method != "HEAD") {
        // These three are about the node's own disk.
        return group == "snapshots" || part == "maintain" ? Need::attempt
               : group == "keys" && path[2] == "rotate"   ? Need::write
                                                          : Need::leader_write;
    }
    if (is_whole_server && (group == "cluster" || group == "routes" || group == "openapi.yaml")) {
        return Need::token;
    }
    if (!part.empty() && (path[5] == "log" || path[5] == "file")) {
        return Need::kept_file;
    }
    const bool asks_leader =
        group == "leases" || std::ranges::find(known_best_by_leader, part) != known_best_by_leader.end();
    return asks_leader ? Need::leader_read : Need::read;
}

}  // namespace

Need need_of(const HttpRequest& request) {
    if (request.path.starts_with(api_prefix)) {
        return need_of_call(request.method, api_path(request.path));
    }
    if (request.path == "/mcp") {
        return Need::leader_write;
    }
    if (request.path == "/metrics") {
        return Need::token;
    }
    const GitPath path(request.path);
    if (path.is_git() && path.service(request.query) == "git-receive-pack") {
        // Git's first try has no token, and is only told to give one.
        return request.header("authorization").empty() ? Need::nothing : Need::push;
    }
    return path.is_git() || request.path.starts_with("/.well-known/") ? Need::read : Need::nothing;
}

bool is_stopped_by(const Lag& lag, Need need) {
    return need == Need::write || need == Need::leader_write ||
           (!lag.may_read && (need == Need::read || need == Need::leader_read || need == Need::kept_file));
}

}  // namespace ft
