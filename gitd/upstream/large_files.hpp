#pragma once

#include "gitd/host/large_files.hpp"
#include "gitd/upstream/upstream_client.hpp"

/// How LFS objects pass between a repository and its upstream. Each call parks its thread.
namespace ft {

class FilesOfUpstreams final : public UpstreamFiles {
public:
    explicit FilesOfUpstreams(const UpstreamClient& client) : client_(&client) {}

    [[nodiscard]] Result<std::vector<LfsPointer>> missing(Repository& repository,
                                                          std::span<const LfsPointer> wanted) const override;
    [[nodiscard]] Result<void> fetch(Repository& repository, const LfsPointer& wanted, const Sink& sink) const override;

private:
    const UpstreamClient* client_;
};

/// Sends the objects that the refs of a push point to and the upstream may lack. `git_directory` has all that they
/// reach.
[[nodiscard]] Result<void> send_large_files(const UpstreamClient& client, Repository& repository,
                                            const RemoteCall& call, const fs::path& git_directory);

/// For a repository that is to do without the one at `url`: takes every object that its history points to and that one
/// has.
[[nodiscard]] Result<void> take_all_large_files(const UpstreamClient& client, Repository& repository,
                                                const std::string& url);

}  // namespace ft
