#pragma once

#include <expected>
#include <string>
#include <vector>

#include "gitd/client/sync/plan.hpp"

namespace ft::client {

/// Why a sync leaves everything as it was.
struct Stop {
    std::string code;  ///< `same-edit`, `conflict`, `merge` or `uncommitted`.
    Oid commit;
    std::string message;
    std::vector<Path> paths;
    std::string hint;
};

struct Replay {
    Oid head;
    std::vector<Replaced> commits;
    std::vector<std::string> warnings;
};

/// Copies the plan's unlanded commits onto `trunk`, which messages call `trunk_name`. It only adds objects: no ref,
/// index or file changes.
[[nodiscard]] std::expected<Replay, Stop> replay(const Clone& clone, const Objects& objects, const SyncPlan& plan,
                                                 const Oid& trunk, const std::string& trunk_name);

}  // namespace ft::client
