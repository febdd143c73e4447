#pragma once

#include <string>

#include "lanes/land/cycle.hpp"

/// A branch that the policy protects is *open* from the record that makes or protects it: it has a head, and only the
/// writer moves it. These functions are for a cycle on the repository's trunk.
namespace ft {

/// Opens the branch `name` at `tip`, unless it is open or not protected. `objects` has all that `tip` reaches.
void open_if_protected(Cycle& cycle, const std::string& name, const Oid& tip, const Objects& objects);

/// Opens every protected branch that the repository has.
void open_protected_branches(Cycle& cycle);

/// Indexes the open branches again, since trunk's index has been replaced.
void index_branches_again(Cycle& cycle, const Objects& objects);

/// Whether the policy has stopped protecting the open branch `name`.
[[nodiscard]] bool is_to_be_closed(const std::string& name, const Policy& policy);

/// The refusal of a proposal for `name`, which is not open.
[[nodiscard]] Refusal takes_no_proposals(const std::string& name, const std::string& trunk);

[[nodiscard]] std::unexpected<Error> no_such_branch(const std::string& name);

/// Landing calls every branch trunk. This has what it says of one that is not trunk name that branch.
void name_branch_in(Refusal& refusal, const std::string& branch);

}  // namespace ft
