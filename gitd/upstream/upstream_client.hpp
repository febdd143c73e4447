#pragma once

#include "gitd/forge/forge.hpp"
#include "gitd/host/repository.hpp"
#include "gitd/upstream/remote_call.hpp"

namespace ft {

/// Lists, fetches from and pushes to other git hosts, with the server's credentials. Each call parks its thread.
class UpstreamClient {
public:
    UpstreamClient(std::vector<UpstreamAccess> access, const Storage& storage)
        : access_(std::move(access)), storage_(&storage) {}

    [[nodiscard]] RemoteResult list(const std::string& url) const;
    /// Brings the history that `call` asks for into the repository, checked. It moves no ref.
    [[nodiscard]] Result<RemoteResult> fetch(const RepositoryPtr& repository, const RemoteCall& call) const;

    /// Sends the LFS objects that the refs of `call` need, and then those refs. `objects` are what they need beyond the
    /// repository.
    [[nodiscard]] RemoteResult push(Repository& repository, RemoteCall call,
                                    std::span<const NewObject> objects = {}) const;

    [[nodiscard]] UpstreamAccess access_to(const std::string& url) const {
        return access_for(url, access_, storage_->directory.keys());
    }
    /// For the host's API and its LFS server.
    [[nodiscard]] ForgeAccess web_access_to(const std::string& url) const;

    [[nodiscard]] std::string webhook_secret_for(const std::string& url) const {
        return access_for(url, access_, {}).webhook_secret;
    }

private:
    std::vector<UpstreamAccess> access_;
    const Storage* storage_;
};

/// What went wrong and what to do, with no secret in it. None if nothing did.
[[nodiscard]] std::optional<Error> problem_in(const RemoteResult& result);

}  // namespace ft
