#pragma once

#include <set>
#include <vector>

#include "ft/screen.hpp"
#include "lanes/merge/finding.hpp"
#include "lanes/merge/known_merges.hpp"
#include "lanes/merge/line_diff.hpp"
#include "lanes/references/references.hpp"
#include "lanes/syntax/syntax_cache.hpp"
#include "lanes/validate/change_summaries.hpp"
#include "notes/git/tree.hpp"
#include "notes/note.hpp"

namespace ft {

/// What validating one proposal has worked out so far. It is good for as long as the base and the reads stay the same.
struct ValidationCache {
    LineDiffs diffs;
    KnownMerges merges;
    /// For a file's blobs at the base and on trunk, the search that their difference makes stale, if any.
    std::map<std::pair<Oid, Oid>, std::optional<std::string>> stale_searches;
    /// The reads that parsing has shown to hold, each with the blob or directory that trunk had for it.
    std::set<std::tuple<Read, Oid, ReadsBy>> holding;
    ReferenceCache references;
};

struct ReadRules {
    const SyntaxCache* syntax = &SyntaxCache::in_process();
    ReadsBy by = ReadsBy::file;
    /// If the proposal is only a part of a piece of work, all the changes of that.
    std::span<const Change> whole_work;
    ChangeSummaries* summaries = nullptr;  ///< May be null.
};

/// Refuses a read of lines that the base does not have, which can only be a mistake.
[[nodiscard]] Refusable<void> check_read_lines(const Proposal& proposal, Trees& trees);

/// The reads of `proposal` that are no longer true of `trunk_tree`. Those that were captured go by their meaning.
[[nodiscard]] std::vector<Finding> find_stale_reads(const Proposal& proposal, const Oid& trunk_tree, Trees& trees,
                                                    ValidationCache& cache, const ReadRules& rules = {});

/// The files at or under the path of `read` that differ. For a listing, only those that add or remove one of its names.
[[nodiscard]] std::vector<Change> changes_under(const Read& read, const Oid& before_tree, const Oid& after_tree,
                                                Trees& trees);

/// `read` with what it found at the base, for the note.
[[nodiscard]] NotedRead note_read(const Read& read, const Oid& base_tree, Trees& trees);

}  // namespace ft
