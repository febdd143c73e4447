#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "ft/error.hpp"
#include "ft/objects.hpp"

namespace ft {

/// The repository on another host that is the source of truth for trunk.
struct UpstreamSettings {
    std::string url;
    std::uint64_t interval_seconds = 0;  ///< The least time from one landing push to the next.
    std::uint64_t poll_seconds = 30;
    /// Landings go to a branch of the server's own there, and pull requests carry them to trunk's namesake.
    bool pull_requests = false;

    bool operator==(const UpstreamSettings&) const = default;

    static auto fields(auto& self) {
        return std::tie(self.url, self.interval_seconds, self.poll_seconds, self.pull_requests);
    }
};

/// The upstream's branches below this are the server's own.
inline constexpr std::string_view own_upstream_refs_prefix = "refs/heads/fasttrunk/";

struct NamedId {
    std::string name;
    Oid id;

    static auto fields(auto& self) { return std::tie(self.name, self.id); }
};

/// One ref of a push to the upstream.
struct PushedRef {
    std::string name;
    Oid to;        ///< None deletes the ref.
    Oid replaces;  ///< A value that may be overwritten though `to` does not descend from it.

    static auto fields(auto& self) { return std::tie(self.name, self.to, self.replaces); }
};

/// A fetch or push that the writer asks for. A repository has one at a time.
struct UpstreamOperation {
    /// The followers are the refs that follow trunk: the notes and `certified`.
    enum class Kind { fetch, push_cycle, push_followers, bring_back };

    Kind kind = Kind::fetch;
    std::string url;
    Oid trunk;  ///< Nothing is pushed unless the upstream's trunk is here.
    std::vector<PushedRef> refs;
    std::vector<NewObject> objects;  ///< What `refs` need beyond the repository.
    std::string branch;              ///< The branch that is meant by trunk above. Empty for trunk itself.
    std::string ref;                 ///< Where the upstream has that branch.
    Oid main;                        ///< The tip to bring back from the branch that pull requests go to.
};

struct UpstreamReport {
    /// What became of the push. Only after `unknown` may the upstream have it, or get it yet, without having said so.
    enum class PushResult { not_sent, taken, refused, unknown };

    PushResult push_result = PushResult::not_sent;
    /// Trunk on the upstream, if it was seen, whose history is now in the repository. An id of none if it has no trunk.
    std::optional<Oid> tip;
    std::vector<NamedId> followers;  ///< With `tip`: the refs that follow trunk, as the upstream has them.
    std::optional<Error> problem;
};

}  // namespace ft
