#pragma once

#include <expected>
#include <string>
#include <vector>

#include "lanes/merge/line_diff.hpp"

namespace ft {

/// Hunks of the two sides that overlap or touch.
struct Collision {
    /// Both sides made this edit. Git would fold the two into one, and so lose an update.
    bool same_edit = false;
    std::vector<Hunk> trunk;
    std::vector<Hunk> theirs;
};

/// Merges two diffs from one base. Where git would merge them without folding an edit, the bytes are git's.
/// Different insertions at one spot, which git refuses, are both kept, trunk's first, if `keep_both_insertions`.
/// Of several collisions, a same edit is the one reported.
[[nodiscard]] std::expected<std::string, Collision> merge_text(const LineDiff& trunk, const LineDiff& theirs,
                                                               bool keep_both_insertions);

}  // namespace ft
