#pragma once

#include <string>
#include <vector>

#include "notes/git/commit.hpp"

namespace ft::client {

/// What the `FT-Read` and `FT-Search` trailers of `commit` relied on that is different on the tree `onto`, a sentence
/// each. The server checks a read against the commit's base, so after a replay it can no longer see these.
[[nodiscard]] std::vector<std::string> outdated_reads(const Objects& objects, const Commit& commit, const Oid& onto);

}  // namespace ft::client
