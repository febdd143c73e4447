#pragma once

#include <expected>
#include <string>
#include <vector>

#include "ft/outcome.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/sync/plan.hpp"

namespace ft::client {

/// Why a sync leaves everything as it was.
struct SyncStop {
    std::string code;  ///< `same-edit`, `conflict`, `merge` or `uncommitted`.
    Oid commit;
    std::string message;
    std::vector<PathProblem> paths;  ///< Each with a reason, where the message does not give it.
    std::string hint;
};

struct Replay {
    Oid head;
    std::vector<Replaced> commits;
    std::vector<std::string> warnings;
};

/// Copies the plan's unlanded commits onto `trunk`, the tip of the target of `remote`, merging as the server would.
/// A replay only adds objects: no ref, index or file changes.
[[nodiscard]] std::expected<Replay, SyncStop> replay(const Clone& clone, const CloneObjects& objects,
                                                     const SyncPlan& plan, const Oid& trunk, const Remote& remote);

}  // namespace ft::client
