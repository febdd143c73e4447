#pragma once

#include "gitd/api/api.hpp"
#include "gitd/git/receive_pack.hpp"
#include "gitd/git/upload_pack.hpp"
#include "gitd/http/bodies.hpp"
#include "gitd/lfs/lfs_endpoint.hpp"
#include "gitd/mcp/endpoint.hpp"

namespace ft {

/// Finds out who sent a request and passes it to git's services, Git LFS, the API, MCP, or a page that needs no token.
class Router {
public:
    /// `calls` is for requests that may wait for a writer. `peers` is null for a single server.
    Router(Catalog& catalog, UploadPack& upload_pack, const ReceivePack& receive_pack, const Api& api, McpEndpoint& mcp,
           const LfsEndpoint& lfs, Pool& calls, Peers* peers)
        : catalog_(&catalog),
          upload_pack_(&upload_pack),
          receive_pack_(&receive_pack),
          api_(&api),
          mcp_(&mcp),
          lfs_(&lfs),
          calls_(&calls),
          peers_(peers) {}

    /// An `HttpHandler`.
    std::unique_ptr<Input> operator()(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const;
    /// An `HttpGate`, for a node of a cluster.
    void catch_up(const HttpRequest& request, CaughtUp then) const;
    /// As `operator()`, for a request that another node has passed on.
    [[nodiscard]] std::unique_ptr<Input> serve_forwarded(const ForwardedRequest& forwarded,
                                                         const std::shared_ptr<HttpReply>& reply) const;

private:
    using Handled = Result<std::unique_ptr<Input>>;
    using TakeBody = std::function<void(std::string)>;

    /// Gives the body to `here`, or forwards the request if it needs the leader and this node does not lead.
    [[nodiscard]] TakeBody at_leader(const HttpRequest& request, const std::optional<Caller>& caller,
                                     const std::shared_ptr<HttpReply>& reply, TakeBody here, BodyFailed failed) const;

    [[nodiscard]] Result<std::optional<Caller>> authenticate(const HttpRequest& request) const;
    /// Authenticates, and counts the connection as the caller's.
    [[nodiscard]] Result<std::optional<Caller>> sign_in(const HttpRequest& request, HttpReply& reply) const;
    [[nodiscard]] Handled route_api(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const;
    [[nodiscard]] Handled route_mcp(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const;
    [[nodiscard]] Handled route_git(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const;
    [[nodiscard]] Handled route_lfs(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const;
    [[nodiscard]] Handled route_other(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const;

    Catalog* catalog_;
    UploadPack* upload_pack_;
    const ReceivePack* receive_pack_;
    const Api* api_;
    McpEndpoint* mcp_;
    const LfsEndpoint* lfs_;
    Pool* calls_;
    Peers* peers_;
    const ForwardedRequest* forwarded_ = nullptr;
};

}  // namespace ft
