#pragma once

#include <span>

#include "notes/git/tree.hpp"

namespace ft {

/// Makes each path of `changes` hold its `after`, adds the trees that this takes to `made`, and returns the new root.
/// Directories left empty go. No file may end up where a directory remains.
[[nodiscard]] Oid edit_tree(Trees& trees, const Oid& root, std::span<const Change> changes, ObjectSet& made);

}  // namespace ft
