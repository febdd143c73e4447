#pragma once

#include <set>
#include <vector>

#include "lanes/syntax/syntax_cache.hpp"
#include "notes/git/tree.hpp"

namespace ft::references {

/// The files of `after` that `changes` can reach: the changed ones, and all that import those, directly or not. If a
/// changed file is no code that can be read, that is every file.
[[nodiscard]] std::set<Path> files_reached(const std::vector<Change>& changes, const Oid& before, const Oid& after,
                                           Trees& trees, const SyntaxCache& syntax);

/// `roots` and what they import, directly or not. It reads at most `files_max` files, the nearest first.
[[nodiscard]] std::set<Path> files_needed(const std::vector<Path>& roots, std::size_t files_max, const Oid& tree,
                                          Trees& trees, const SyntaxCache& syntax);

}  // namespace ft::references
