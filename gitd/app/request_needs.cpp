#include "gitd/app/request_needs.hpp"

#include "gitd/http/url.hpp"

namespace ft {

Need need_of(const HttpRequest& request, const Api& api) {
    if (request.path.starts_with(api_prefix)) {
        return api.need_of(request.method == "HEAD" ? "GET" : request.method, api_path(request.path));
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
    if (path.is_lfs()) {
        return request.method == "PUT" ? Need::write : Need::read;
    }
    return path.is_git() || request.path.starts_with("/.well-known/") ? Need::read : Need::nothing;
}

bool is_stopped_by(const Lag& lag, Need need) {
    return need == Need::write || need == Need::leader_write ||
           (!lag.may_read && (need == Need::read || need == Need::leader_read || need == Need::kept_file));
}

}  // namespace ft
