#pragma once

#include <span>
#include <vector>

#include "ft/screen.hpp"
#include "lanes/ledger/ledger.hpp"

/// What review has to remember beyond a proposal's life: recent landings, rejections, doubts and reverts.
namespace ft {

/// The latest landings that wrote `path`, newest first.
[[nodiscard]] std::vector<PastLanding> past_landings(const Ledger& ledger, const Path& path, Time now);
void remember_landing(Ledger& ledger, const PastLanding& landing, std::span<const Change> changes);

/// The decision that rejected the pushed commit `head`, for as long as that is remembered.
[[nodiscard]] std::optional<Decision> rejection_of(const Ledger& ledger, const Oid& head);
void remember_rejection(Ledger& ledger, Decision rejection, Time now);
[[nodiscard]] Refusal rejected(const Decision& rejection);

/// Why only a person may clear what `concern` is about in this user's changes, if that is so. Otherwise amending a
/// commit would have a model overrule a person, or be asked until it agrees.
[[nodiscard]] std::optional<std::string> doubt_about(const Ledger& ledger, const std::string& user,
                                                     const Concern& concern);
void remember_doubts(Ledger& ledger, const std::string& user, const Shown& question, const std::string& why, Time now);
void forget_doubts(Ledger& ledger, const std::string& user, const Shown& question);

/// The commit that reverted `landing` and still stands, or none.
[[nodiscard]] Oid reverter_of(const Ledger& ledger, const Oid& landing);
void remember_revert(Ledger& ledger, const Oid& landing, const Oid& reverter);

}  // namespace ft
