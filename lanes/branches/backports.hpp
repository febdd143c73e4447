#pragma once

#include "ft/outcome.hpp"
#include "lanes/ledger/ledger.hpp"
#include "lanes/validate/context.hpp"

/// A backport repeats, on one branch, a commit that another has.
namespace ft {

/// Whether a pushed commit, which the ledger's branch lacks, is itself part of trunk or has been signed for a branch.
[[nodiscard]] bool is_of_another_branch(const Oid& commit, const Ledger& ledger, const Objects& objects);

/// Refuses a `source` that is on neither trunk nor a protected branch.
[[nodiscard]] Refusable<void> check_is_on_a_branch(const Oid& source, const Ledger& ledger, const State& state);

/// Refuses a `source` whose work the ledger's branch has, unless that was reverted there.
[[nodiscard]] Refusable<void> check_not_backported(const Oid& source, const Ledger& ledger);

/// The change of `source`, merged into the ledger's branch as a landing would be, and ready to be proposed by `by`.
[[nodiscard]] Refusable<Submission> make_backport(const Oid& source, const Pusher& by, Options options,
                                                  const Ledger& ledger, const Context& context);

}  // namespace ft
