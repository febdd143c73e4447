#pragma once

#include "gitd/client/agents/attempt_worktree.hpp"

namespace ft::client {

/// What an agent has left in its worktree, once that is committed.
struct AttemptEdits {
    Oid head;
    bool has_changes = false;  ///< Against the branch that it is for.
    Words new_files;
    Words left_out;  ///< Links that lead out of the tree, and what the set-up made.
    /// The agent's own commits may hold such files, so they must land as one.
    bool needs_squash = false;
};

/// Commits all edits, however the agent has ended. `leftovers` are the set-up's paths, and `message` has paragraphs.
/// An error's message has the end of what git said.
[[nodiscard]] Result<AttemptEdits> commit_edits(const AttemptWorktree& worktree, const std::string& branch,
                                                const Words& leftovers, const Words& message);

/// Saves the edits beyond the worktree's life, under a ref of the operator's clone or else as a directory, and returns
/// a sentence that says where.
[[nodiscard]] std::string keep_edits(const AttemptWorktree& worktree, const Result<AttemptEdits>& edits,
                                     const std::string& intent);

/// Keeps what the agent has stashed, or left on another branch. Returns the refs.
[[nodiscard]] Words keep_work_set_aside(const AttemptWorktree& worktree, const std::string& intent);

}  // namespace ft::client
