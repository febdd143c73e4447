#pragma once

#include "lanes/rebase.hpp"
#include "lanes/ticket.hpp"

namespace ft {

/// What `policy` makes of the ticket's proposal as it was pushed. The ticket remembers it, so that the writer has
/// nothing to do if a lane has asked the same policy.
[[nodiscard]] const Refusable<Screening>& screen_as_pushed(Ticket& ticket, const std::shared_ptr<const Policy>& policy,
                                                           const Ledger& ledger, const Objects& objects);

/// Adds to `screening` what `policy` makes of the content that merging has made, which nobody has screened.
[[nodiscard]] Refusable<void> screen_merges(Screening& screening, Ticket& ticket, const Rebased& rebased,
                                            const Policy& policy, const Objects& objects);

/// Refuses a head that a person has rejected, and leaves to a person what builds on a rejected commit or
/// raises a concern that is in doubt.
[[nodiscard]] Refusable<void> recall_rejections(Screening& screening, const Ticket& ticket, const Ledger& ledger);

}  // namespace ft
