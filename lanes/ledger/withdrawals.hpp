#pragma once

#include "ft/proposal.hpp"
#include "lanes/ledger/ledger.hpp"

/// A withdrawn commit may be pushed again, but a node that resends the same push must not bring it back.
namespace ft {

/// `outcome` has just been announced as withdrawn, or as replaced.
void remember_withdrawal(Ledger& ledger, const Outcome& outcome);

/// The answer to a push that is being resent, if its commit was withdrawn after it was first sent.
[[nodiscard]] std::optional<Outcome> withdrawn_meanwhile(const Ledger& ledger, const Submission& submission);

}  // namespace ft
