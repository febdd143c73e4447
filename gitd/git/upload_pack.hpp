#pragma once

#include <map>
#include <memory>

#include "gitd/git/advertise.hpp"
#include "gitd/git/returned_refs.hpp"
#include "gitd/git/shared_run.hpp"

namespace ft {

/// One request to upload-pack, which is complete in itself: a command of version 2, or a round of version 0.
struct Fetch {
    RepositoryPtr repository;
    std::optional<Caller> caller;
    Protocol protocol = Protocol::v0;
    std::string request;
    std::shared_ptr<Output> output;
};

/// Git's upload-pack, after the advertisement. Listing refs and catching up on trunk are answered in process; git
/// answers the rest, once for all identical clones that are under way together. Safe to call from any thread.
class UploadPack {
public:
    /// `git_pool` waits for git processes, and for the clients that they serve.
    explicit UploadPack(Pool& git_pool) : git_pool_(&git_pool) {}

    [[nodiscard]] Pool& git_pool() const { return *git_pool_; }

    /// Answers on `fetch.output`, without parking the thread.
    void serve(Fetch fetch);

    /// `git upload-pack` with `flags`, able to see what `caller` may. The repository is flushed first.
    [[nodiscard]] static Command command_for(Repository& repository, const std::optional<Caller>& caller,
                                             Protocol protocol, const std::vector<std::string>& flags,
                                             const ReturnedObjects& returned);

private:
    void serve_by_git(const Fetch& fetch, const std::string& clone_key);
    [[nodiscard]] std::shared_ptr<SharedRun> share(const Fetch& fetch, const std::string& clone_key, Command command);

    Pool* git_pool_;
    std::mutex mutex_;
    std::map<std::string, std::weak_ptr<SharedRun>> clones_;
};

}  // namespace ft
