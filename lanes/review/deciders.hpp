#pragma once

#include <string>
#include <vector>

#include "ft/outcome.hpp"

namespace ft {

/// Who may decide on a held proposal. An admin may decide all of it, and a member the parts that name them.

/// The concerns that come from the conversation and not from the policy.
[[nodiscard]] std::vector<Concern> concerns_of_people(const Review& review);

/// The marks of the open concerns of `held` that name `reviewer`, sorted. None on a change of the reviewer's own user.
[[nodiscard]] std::vector<std::string> marks_for(const Reviewer& reviewer, const Outcome& held);

/// Whether `held` waits for a decision that `reviewer` can make.
[[nodiscard]] bool waits_for(const Reviewer& reviewer, const Outcome& held, bool allows_self_approval);

/// `ann, @org/web or an admin`, for the first part that is open.
[[nodiscard]] std::string describe_deciders(const Shown& question);

}  // namespace ft
