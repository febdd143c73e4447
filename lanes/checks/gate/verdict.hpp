#pragma once

#include <vector>

#include "ft/check.hpp"
#include "lanes/ledger/ledger.hpp"

namespace ft {

/// A change that makes a test fail every other time gets through these once in 16.
inline constexpr std::size_t passes_after_a_steady_test_failed = 4;
inline constexpr std::size_t passes_after_a_steady_test_failed_again = 8;

/// The runs that bear on one proposal which is suspected alone.
struct CaseAgainst {
    std::vector<Run> failures;  ///< The first may have had other proposals in it too.
    std::vector<Run> passes;
    std::vector<Run> trunk_failures;
    std::size_t trunk_passes = 0;
    bool is_known_to_vary = false;  ///< The search has seen one tree both pass and fail.
};

enum class GateVerdict { needs_own_run, needs_trunk_run, innocent, guilty, guilty_of_flakiness, trunk_fails };

/// docs/use/checks.md has the rules, under "Flaky tests".
[[nodiscard]] GateVerdict weigh(const CaseAgainst& evidence, const Ledger& ledger);

[[nodiscard]] bool names_a_steady_test(const Run& failure, const Ledger& ledger);

}  // namespace ft
