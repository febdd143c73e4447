#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "notes/git/tree.hpp"

namespace ft {

/// What a working agent is told at one time about the landings on what it has read.
struct LandingNotice {
    std::string text;
    std::string marker;         ///< A word of `text` that no other text has.
    std::vector<Change> whole;  ///< The changes whose diffs it shows in full, or to their ends.
    std::vector<Change> begun;  ///< The changes of whose diffs it shows a part, with more to come.
    std::vector<Change> named;  ///< The changes that it only mentions.
};

struct NoticeSource {
    Oid trunk;  ///< The commit that has the new side of each change.
    Oid notes;  ///< The tip of the lineage notes.
    /// What the agent is to do about the changes that are shown, and about those that are only named.
    std::string_view advice;
    std::string_view advice_if_named;
    /// How many parts of a long diff the agent has been shown. Without this, a diff must fit in one notice.
    std::function<std::size_t(const Change&)> parts_shown;
};

/// Tells of `changes` with their diffs and reasons, in as few notices as Claude Code and Codex pass on uncut. If that
/// takes too many, one notice names the files.
[[nodiscard]] std::vector<LandingNotice> write_notices(std::span<const Change> changes, const NoticeSource& source,
                                                       Trees& trees);

}  // namespace ft
