#pragma once

#include <string>
#include <vector>

#include "ft/upstream.hpp"
#include "gitd/upstream/access.hpp"

/// One connection to another git host. libgit2 cannot time one out, and keeps its trusted keys for a whole process, so
/// each is made by a child of the server, which can be killed.
namespace ft {

/// The argument that makes `gitd` such a child.
inline constexpr std::string_view remote_call_argument = "--visit-upstream";
/// The child makes this file in its directory before it sends anything that could move a ref.
inline constexpr const char* sending_mark = "sending";

struct RemoteCall {
    /// `fetch_missing` is for the branches and tags, other than the server's own, whose objects are not here.
    enum class Kind { list, fetch_trunk, fetch_all, fetch_missing, push };

    Kind kind = Kind::list;
    std::string url;
    std::string trunk_ref;  ///< Empty for a push that does not depend on trunk.
    Oid trunk;              ///< Its last known tip, or for a push the tip that the host must have.
    std::vector<PushedRef> refs;
    bool may_create_trunk = false;  ///< The push goes ahead also if the host has no such ref.
    std::vector<Oid> known;         ///< For a fetch: more tips whose history is here.
    UpstreamAccess access;
    std::uint64_t pack_bytes_max = 0;
    std::string directory;  ///< A bare repository for its own use, in which it leaves the pack that it fetches.

    static auto fields(auto& self) {
        return std::tie(self.kind, self.url, self.trunk_ref, self.trunk, self.refs, self.may_create_trunk, self.known,
                        self.access, self.pack_bytes_max, self.directory);
    }
};

struct RemoteResult {
    enum class Problem { none, unreachable, host_key, certificate, denied, refused, not_ours, host_fault };

    std::vector<NamedId> refs;  ///< As the host had them before any push.
    std::string head;           ///< The ref that its HEAD names.
    UpstreamReport::PushResult push_result = UpstreamReport::PushResult::not_sent;
    Problem problem = Problem::none;
    std::string said;  ///< About the problem, by libgit2 or the host.

    [[nodiscard]] Oid find(std::string_view name) const {
        const auto found = std::ranges::find(refs, name, &NamedId::name);
        return found != refs.end() ? found->id : Oid{};
    }
    static auto fields(auto& self) { return std::tie(self.refs, self.head, self.push_result, self.problem, self.said); }
};

/// The child's `main`: reads a `RemoteCall`, and writes a `RemoteResult`. While it makes progress it writes to standard
/// error.
[[nodiscard]] int make_remote_call();

}  // namespace ft
