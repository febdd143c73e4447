#pragma once

#include "gitd/client/capture/reliance.hpp"
#include "gitd/client/clone.hpp"

namespace ft::client {

/// What a worktree's captured reads come to for the work that it has now.
struct ReadSet {
    std::vector<Reliance> reliances;
    Oid base;
    std::size_t commits = 0;  ///< Between the base and HEAD.
};

/// Leaves out the reads of work that has landed, of ignored files, and those that newer ones replace.
[[nodiscard]] ReadSet resolve_reads(const Clone& clone, const Oid& trunk, std::span<const Seen> records);

struct ReadOptions {
    Words options;
    std::size_t left_out = 0;  ///< Reads past the server's limits. Those that trunk has moved go first.
};

/// The push options for `set`, within the room that the server leaves beside `others`.
[[nodiscard]] ReadOptions options_for(const ReadSet& set, const Words& others);

/// `file`, `lines`, `miss`, `listing`, `names` or `search`.
[[nodiscard]] std::string_view kind_of(const Reliance& reliance);

/// What was looked at, as in `"burst" in src`.
[[nodiscard]] std::string describe(const Reliance& reliance);

}  // namespace ft::client
