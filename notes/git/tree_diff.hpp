#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "notes/git/tree.hpp"

namespace ft {

/// Calls `visit(name, before, after)` for each name that the two trees hold differently. A name that is a file in one
/// and a directory in the other is visited twice, once as each. Stops, and returns false, when `visit` returns false.
template <typename Visit>
bool for_each_difference(const Tree& before, const Tree& after, const Visit& visit) {
    for (std::size_t old_at = 0, new_at = 0;;) {
        const std::size_t equal = before.count_equal(old_at, after, new_at);
        const bool has_old = (old_at += equal) < before.size();
        const bool has_new = (new_at += equal) < after.size();
        if (!has_old && !has_new) {
            return true;
        }
        const TreeItem old_item = has_old ? before.at(old_at) : TreeItem{};
        const TreeItem new_item = has_new ? after.at(new_at) : TreeItem{};
        const int order = !has_old ? 1 : !has_new ? -1 : compare_items(old_item, new_item);
        old_at += order <= 0 ? 1 : 0;
        new_at += order >= 0 ? 1 : 0;
        if (!visit(order <= 0 ? old_item.name : new_item.name, order <= 0 ? old_item.entry : Entry{},
                   order >= 0 ? new_item.entry : Entry{})) {
            return false;
        }
    }
}

/// A few small trees that name each other can describe billions of paths, so a client's trees are compared in bounds.
struct DiffBounds {
    std::uint64_t paths_max = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t depth_max = std::numeric_limits<std::uint64_t>::max();
};

/// The paths that differ between two trees, in git's order, or none if they pass the bounds.
[[nodiscard]] std::optional<std::vector<Change>> diff_trees_within(Trees& trees, const Oid& before, const Oid& after,
                                                                   const DiffBounds& bounds);

/// As `diff_trees_within`, with no bounds, for trees that are known to be reasonable.
[[nodiscard]] std::vector<Change> diff_trees(Trees& trees, const Oid& before, const Oid& after);

}  // namespace ft
