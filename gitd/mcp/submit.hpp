#pragma once

#include "gitd/mcp/draft.hpp"

namespace ft {

/// A change that an agent gives as contents, without git.
struct McpProposal {
    Pusher pusher;
    std::string digest;  ///< The same whenever the call is.
    std::vector<DraftEdit> edits;
    std::string message;
    Options options;
    std::string branch;  ///< Empty for trunk.
};

/// Makes the commit and proposes it as a push would, with the pusher's recorded reads. This may park the thread, but
/// not for the verdict. Unless it fails, `reply` is called once.
[[nodiscard]] Result<void> submit(const RepositoryPtr& repository, const McpProposal& proposal, const Reply& reply);

}  // namespace ft
