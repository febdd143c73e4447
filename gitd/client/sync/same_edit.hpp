#pragma once

#include <vector>

#include "ft/objects.hpp"
#include "gitd/client/clone.hpp"

namespace ft::client {

/// The three trees of a merge.
struct Sides {
    Oid base;
    Oid trunk;
    Oid own;
};

/// The paths where both sides made the same edit, by the server's rule. Git would fold the two into one without a
/// word. It merges across renames, so this follows them too.
[[nodiscard]] std::vector<Path> find_same_edits(const Clone& clone, const Objects& objects, const Sides& sides);

}  // namespace ft::client
