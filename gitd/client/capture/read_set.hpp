#pragma once

#include "gitd/client/capture/resolved_read.hpp"
#include "gitd/client/clone.hpp"

namespace ft::client {

/// What a worktree's captured reads come to for the work that it has now.
struct ReadSet {
    std::vector<ResolvedRead> resolved_reads;
    Oid base;
    std::size_t commits = 0;  ///< Between the base and HEAD.
};

/// What resolved reads are wanted for.
enum class ReadsFor {
    proposal,
    notices,  ///< Every notice that was shown counts, and `ResolvedRead::unseen` is complete.
};

/// For the work in `head`. Leaves out the reads of ignored files, and those that newer ones replace.
[[nodiscard]] ReadSet resolve_reads(const Clone& clone, const Oid& trunk, const Oid& head,
                                    std::span<const LoggedRead> records, ReadsFor purpose);

struct ReadOptions {
    Words options;
    bool widened = false;   ///< Past the server's limits, directories stand for the reads within them.
    std::size_t exact = 0;  ///< How many of the first `options` the server must not judge by their meaning.
};

/// The push options for `set`, within the room that the server leaves beside `others`.
[[nodiscard]] ReadOptions options_for(const ReadSet& set, const Words& others);

/// `file`, `lines`, `miss`, `listing`, `names`, `search` or `all`.
[[nodiscard]] std::string_view kind_of(const ResolvedRead& resolved);

/// What was looked at, as in `"burst" in src`.
[[nodiscard]] std::string describe(const ResolvedRead& resolved);

}  // namespace ft::client
