#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "hooks/screen/trunk_policy.hpp"
#include "lanes/review/cleanups.hpp"

namespace ft {

/// The trunk that a survey saw, and the policy that it counted by.
struct Surveyed {
    Oid tree;
    std::shared_ptr<const TrunkPolicy> policy;
};

/// The counts of violations that `ledger` has to take in to be true of `now`. Only the files that differ from `last`
/// are read, unless the policy differs too. Gives none if `abandon` says so on the way.
[[nodiscard]] std::optional<std::vector<Violations>> survey(const Surveyed& last, const Surveyed& now,
                                                            const Ledger& ledger, const Objects& objects,
                                                            const std::function<bool()>& abandon);

}  // namespace ft
