#pragma once

#include "gitd/git/receive_pack.hpp"
#include "gitd/git/upload_pack.hpp"
#include "gitd/ssh/exchange.hpp"

namespace ft {

/// Serves the commands that git and git-lfs run over SSH, and explains to every other request why it is refused.
class SshCommands {
public:
    /// `http_url` is where clients reach the same server for Git LFS.
    SshCommands(Catalog& catalog, UploadPack& upload_pack, const ReceivePack& receive_pack, std::string http_url)
        : catalog_(&catalog),
          upload_pack_(&upload_pack),
          receive_pack_(&receive_pack),
          http_url_(std::move(http_url)) {}

    /// An `SshHandler`.
    std::unique_ptr<Input> operator()(const SshRequest& request, const std::shared_ptr<SshReply>& reply) const;

private:
    [[nodiscard]] Result<std::unique_ptr<Input>> run(const SshRequest& request,
                                                     const std::shared_ptr<SshReply>& reply) const;

    Catalog* catalog_;
    UploadPack* upload_pack_;
    const ReceivePack* receive_pack_;
    std::string http_url_;
};

}  // namespace ft
