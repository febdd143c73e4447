#pragma once

#include <span>
#include <vector>

#include "lanes/validate/rebase.hpp"

/// Whether the concerns about a proposal have been answered, and by whom they still have to be.
namespace ft {

struct Contest;

/// Names a concern by its check, its path and who may decide it.
[[nodiscard]] std::string mark_of(const Concern& concern);

/// Who has yet to approve `concerns`. An approval answers those that had been raised when it was given, and a model's
/// never one that needs a person.
[[nodiscard]] Review::Awaits still_awaited(std::span<const Concern> concerns, std::span<const Decision> decisions,
                                           bool has_models);

/// Turns the concerns about protected files that `rebased` merged into concerns about the merge, unless a person has
/// approved exactly its result. Returns the merged blobs of all such files if any is new, and otherwise none.
[[nodiscard]] std::vector<Oid> unseen_merges(std::vector<Concern>& concerns, const Rebased& rebased,
                                             std::span<const Decision> decisions, const Objects& objects);

/// Records in `review` that it now waits, and returns the refusal that says so.
[[nodiscard]] Refusal ask(Review& review, Review::Awaits whom, Shown question, const Oid& head, bool has_models);

/// The refusal that lists what `review` is about.
[[nodiscard]] Refusal held_for(const Review& review);

/// What is to be said of the concerns that nobody is asked about.
[[nodiscard]] std::vector<std::string> remarks_on(std::span<const Concern> concerns, bool has_models);

/// Changes whenever a ruling on the proposal would cover something else: with each question that is put, each
/// approval, and each change among its rivals. `contest` is the one that it is a candidate in, or null.
[[nodiscard]] std::string review_version(const Review& review, const Contest* contest);

/// Whether the latest step of the review is an approval of what `version` stood for.
[[nodiscard]] bool was_approved_at(const Review& review, std::string_view version);

/// Whether the proposal has been put up for only one ruling, so that its head is enough to say which is meant.
[[nodiscard]] bool has_one_question(const Review& review, const Contest* contest);

}  // namespace ft
