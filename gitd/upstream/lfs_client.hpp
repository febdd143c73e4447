#pragma once

#include <span>
#include <string>
#include <vector>

#include "gitd/forge/forge.hpp"
#include "gitd/host/large_files.hpp"
#include "gitd/upstream/access.hpp"
#include "hooks/http_client/client.hpp"

namespace ft {

/// An address with the headers that it takes, as Git LFS hands them out.
struct LfsAction {
    std::string href;
    std::vector<std::string> headers;
};

/// Runs `git-lfs-authenticate` on the host of an SSH address, and returns what it prints.
[[nodiscard]] Result<std::string> authenticate_over_ssh(const std::string& url, const UpstreamAccess& access,
                                                        std::string_view operation, std::uint64_t silence_seconds_max);

/// The Git LFS server of one upstream. Each call parks its thread, and throws `HostTrouble` if it fails.
class LfsClient {
public:
    /// The most objects that the hosts take in one batch.
    static constexpr std::size_t batch_objects_max = 100;

    LfsClient(UpstreamAccess git, ForgeAccess web) : git_(std::move(git)), web_(std::move(web)) {}

    /// Where to get each of at most a batch of `wanted`. Those that the upstream lacks are left out.
    [[nodiscard]] std::map<LfsPointer, LfsAction> find(std::span<const LfsPointer> wanted);
    void download(const LfsPointer& pointer, const LfsAction& action, const UpstreamFiles::Sink& sink);
    /// Sends those of at most a batch of `objects` that the upstream lacks. `file_of` gives the path of each.
    void upload(std::span<const LfsPointer> objects, const std::function<std::string(const LfsPointer&)>& file_of);

private:
    struct Answer;

    [[nodiscard]] LfsAction endpoint(std::string_view operation) const;
    [[nodiscard]] std::vector<Answer> batch(std::string_view operation, std::span<const LfsPointer> objects);
    [[nodiscard]] http_client::Request request_for(const LfsAction& action, std::string method) const;
    http_client::Response send(http_client::Request request);

    UpstreamAccess git_;
    ForgeAccess web_;
    http_client::Client client_;
};

}  // namespace ft
