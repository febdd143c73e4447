#pragma once

#include "lanes/writer/branch.hpp"

namespace ft {

/// The work of one cycle on a branch, once its pushes and commands are taken in.
void run_cycle_steps(Cycle& cycle, Branch& branch, const Limits& limits);

/// For a branch that the policy no longer protects: returns its proposals, and once it has nothing on its way to the
/// upstream, drafts its end. Returns whether it has ended.
[[nodiscard]] bool wind_up(Cycle& cycle, Branch& branch);

/// When `run_cycle_steps` next has something to do.
[[nodiscard]] std::optional<Time> next_cycle_due(const Branch& branch, const Ledger& ledger);

}  // namespace ft
