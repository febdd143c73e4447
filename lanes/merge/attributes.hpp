#pragma once

#include "notes/git/tree.hpp"

namespace ft {

enum class MergeAttribute {
    by_lines,
    forbidden,       ///< `-merge`, `merge=binary` or `binary`.
    union_of_lines,  ///< `merge=union`.
};

/// What the `.gitattributes` files in `root` say of merging `path`.
[[nodiscard]] MergeAttribute merge_attribute(Trees& trees, const Oid& root, const Path& path);

/// Whether the `.gitattributes` files in `root` give `path` to Git LFS.
[[nodiscard]] bool is_tracked_by_lfs(Trees& trees, const Oid& root, const Path& path);

}  // namespace ft
