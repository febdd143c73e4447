#pragma once

#include <vector>

#include "ft/objects.hpp"
#include "lanes/validate/rebase.hpp"

namespace ft {

/// A tree on which changes are made that must not be refused whole, as a proposal would be.
struct PatchedTree {
    /// What becomes of a file in which a change does not merge.
    enum class Fallback { keep, take_as_changed };

    /// Makes `changes`, which start from the tree `before`. `objects` has all but what was `made` here.
    void apply(const Oid& before, std::vector<Change> changes, const Objects& objects, RebaseRules rules,
               Fallback fallback);

    Oid tree;
    ObjectSet made;
    std::vector<Path> unmerged;
};

}  // namespace ft
