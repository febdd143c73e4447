#pragma once

#include <memory>
#include <optional>
#include <string>

#include "gitd/cluster/peers.hpp"
#include "gitd/host/catalog.hpp"
#include "gitd/http/message.hpp"

namespace ft {

/// Git LFS over HTTP: the batch API with basic transfers, below `/NAME.git/info/lfs`. Safe to call from any thread.
class LfsEndpoint {
public:
    /// `pool` waits for disks and for clients. `peers` is null for a single server. `public_url` is where clients reach
    /// the server, or empty for wherever each request says that it was sent.
    LfsEndpoint(Catalog& catalog, Pool& pool, Peers* peers, std::string public_url, bool has_tls)
        : catalog_(&catalog), pool_(&pool), peers_(peers), public_url_(std::move(public_url)), has_tls_(has_tls) {}

    /// Returns where the body should go, or null.
    [[nodiscard]] Result<std::unique_ptr<Input>> route(const HttpRequest& request, const std::optional<Caller>& caller,
                                                       const std::shared_ptr<HttpReply>& reply) const;

    /// Answers with `error`, in the form that git-lfs shows.
    static void refuse(HttpReply& reply, const Error& error);

private:
    [[nodiscard]] std::string address_for(const HttpRequest& request) const;

    Catalog* catalog_;
    Pool* pool_;
    Peers* peers_;
    std::string public_url_;
    bool has_tls_;
};

}  // namespace ft
