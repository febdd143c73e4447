#pragma once

#include <string>
#include <vector>

#include "lanes/land/cycle.hpp"

namespace ft {

/// One remark in the conversation that all revisions of a proposal share.
struct Comment {
    std::uint64_t id = 0;                    ///< Counts from 1 in each repository.
    ProposalId proposal = ProposalId::none;  ///< The revision that it was made on.
    Pusher by;
    Time time;
    std::string text;
    Path path;               ///< The root, for a comment on the whole.
    std::uint64_t line = 0;  ///< In that revision's file, or 0.
    std::uint64_t reply_to = 0;

    static auto fields(auto& self) {
        return std::tie(self.id, self.proposal, self.by, self.time, self.text, self.path, self.line, self.reply_to);
    }
};

/// Those of `outcome`'s revision and the earlier ones, oldest first.
[[nodiscard]] std::vector<Comment> comments_on(const Outcome& outcome, const Ledger& ledger);

/// Gives `comment` its id, and tells the author and whoever it answers. A reply takes the place of what it answers.
[[nodiscard]] Result<Comment> add_comment(Cycle& cycle, const Outcome& outcome, Comment comment);

}  // namespace ft
