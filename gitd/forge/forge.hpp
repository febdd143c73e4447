#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ft/error.hpp"
#include "ft/oid.hpp"

/// The APIs of GitHub, GitLab and Gitea, as far as pull requests and commit statuses need them.
namespace ft {

/// Thrown when a host cannot be reached, refuses, or answers in a way that cannot be read. It quotes the host.
struct HostTrouble {
    Error error;
};

struct HostedPull {
    enum class State { open, merged, closed };

    std::uint64_t number = 0;
    std::string url;
    State state = State::open;
    Oid merged_as;  ///< The commit of the base branch at which the merge ended.
};

struct NewPull {
    std::string branch;
    std::string base;
    std::string title;
    std::string body;
};

struct CommitStatus {
    /// A run that was skipped, cancelled, neutral or stale says nothing, and so stays `pending`.
    enum class State { pending, passed, failed };

    std::string name;
    State state = State::pending;
    std::string reporter;
    std::string description;
    std::string url;
    bool may_fail = false;  ///< Its failure does not stop a merge.
};

/// A request for changes that still stands, from someone who may write to the repository.
struct ChangeRequest {
    std::string id;
    std::string reviewer;
    std::string text;
};

/// One repository on one host. Each call parks its thread. For one thread at a time.
class Forge {
public:
    virtual ~Forge() = default;

    /// The newest pull request from `branch`, open or not.
    [[nodiscard]] virtual std::optional<HostedPull> find_pull(const std::string& branch) = 0;
    /// It is not repeated after a failure, since it may have taken effect. Ask `find_pull` first.
    [[nodiscard]] virtual HostedPull open_pull(const NewPull& pull) = 0;
    [[nodiscard]] virtual HostedPull pull(std::uint64_t number) = 0;
    virtual void close_pull(std::uint64_t number) = 0;
    /// Newest first, so the first of each name is the one that holds.
    [[nodiscard]] virtual std::vector<CommitStatus> statuses(const Oid& commit) = 0;
    [[nodiscard]] virtual std::vector<ChangeRequest> change_requests(std::uint64_t number) = 0;
};

struct ForgeAccess {
    std::string git_url;
    std::string api_url;  ///< Empty to ask the host of `git_url` which API it has.
    std::string token;
    std::string ca_file;
    std::uint64_t silence_seconds_max = 0;
    std::function<bool()> is_cancelled;
};

[[nodiscard]] std::unique_ptr<Forge> connect_to_forge(const ForgeAccess& access);

}  // namespace ft
