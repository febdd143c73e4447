#pragma once

#include <vector>

#include "notes/git/tree.hpp"

namespace ft::bench {

/// The files that `text`, in the file `from`, names by a quoted relative path.
[[nodiscard]] std::vector<Path> imported_files(Trees& trees, const Oid& tree, const Path& from, std::string_view text);

}  // namespace ft::bench
