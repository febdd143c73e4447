#pragma once

#include <memory>

#include "gitd/host/repository.hpp"
#include "hooks/review/lessons.hpp"

/// The commits that the server makes for an admin. Each is proposed like any other, and lands with a note.
namespace ft {

/// Undoes the trunk commit `landing`. It is made on that commit, so landing it is a three-way merge with later work.
[[nodiscard]] Result<Submission> order_revert(Repository& repository, const Oid& landing, const Pusher& by,
                                              const std::string& reason);

struct LearnedRule {
    std::string id;
    Path file;
    std::unique_ptr<Ticket> ticket;  ///< Null if trunk has that very rule.
};

/// Adds a file under `.fasttrunk/rules/`.
[[nodiscard]] Result<LearnedRule> order_rule(Repository& repository, const Lesson& lesson, ProposalId rejected,
                                             const Pusher& by, const Decision& rejection);

}  // namespace ft
