#pragma once

#include "ft/limits.hpp"
#include "lanes/ledger/ledger.hpp"

namespace ft {

/// Finds the base of `submission` and what it changes and reads from there. `objects` has all that its head reaches.
[[nodiscard]] Refusable<Proposal> measure(const Submission& submission, const Ledger& ledger, const Objects& objects,
                                          const Limits& limits);

}  // namespace ft
