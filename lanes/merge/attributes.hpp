#pragma once

#include "notes/git/tree.hpp"

namespace ft {

/// A file that a package manager generates, whose lines depend on each other.
[[nodiscard]] bool is_lockfile(const Path& path);

/// Whether the `.gitattributes` files in `root` turn merging off for `path`: `-merge`, `merge=binary` or `binary`.
[[nodiscard]] bool attributes_forbid_merge(Trees& trees, const Oid& root, const Path& path);

}  // namespace ft
