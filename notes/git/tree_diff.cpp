#include "notes/git/tree_diff.hpp"

namespace ft {
namespace {

struct Differ {
    Trees* trees;
    DiffBounds bounds;
    std::vector<Change> changes;
    // Directories are bounded apart from files: a maze of empty ones yields no change at all.
    std::uint64_t directories = 0;

    bool descend(const Path& directory, const Oid& before, const Oid& after, std::uint64_t depth) {
        if (depth > bounds.depth_max || ++directories / 4 > bounds.paths_max) {
            return false;
        }
        const auto visit = [&](std::string_view name, const Entry& old_entry, const Entry& new_entry) {
            if (old_entry.is_tree() || new_entry.is_tree()) {
                return descend(directory / name, old_entry.id, new_entry.id, depth + 1);
            }
            changes.push_back({directory / name, old_entry, new_entry});
            return changes.size() <= bounds.paths_max;
        };
        return for_each_difference(trees->at(before), trees->at(after), visit);
    }
};

}  // namespace

std::optional<std::vector<Change>> diff_trees_within(Trees& trees, const Oid& before, const Oid& after,
                                                     const DiffBounds& bounds) {
    Differ differ{&trees, bounds, {}, 0};
    if (before != after && !differ.descend({}, before, after, 0)) {
        return std::nullopt;
    }
    return std::move(differ.changes);
}

std::vector<Change> diff_trees(Trees& trees, const Oid& before, const Oid& after) {
    return diff_trees_within(trees, before, after, {}).value();
}

}  // namespace ft
