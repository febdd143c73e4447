#include "lanes/checks/gate/verdict.hpp"

#include <map>

#include "lanes/checks/test_records.hpp"

namespace ft {
namespace {

constexpr std::size_t repeats_of_a_steady_test = 2;
constexpr std::size_t repeats_of_a_flaky_test = 4;
constexpr std::size_t failures_max = 5;
// A change that makes a test fail every other time gets through these once in 16.
constexpr std::size_t passes_after_a_steady_test_failed = 4;
constexpr std::size_t trunk_passes_to_prove_steadiness = 8;

struct Failures {
    bool has_repeated = false;
    bool names_a_steady_test = false;
};

/// A failure that names no test counts for each.
Failures sum_up(const std::vector<Run>& runs, const Ledger& ledger) {
    std::map<std::uint64_t, std::size_t> counts;
    std::size_t unnamed = 0;
    for (const Run& run : runs) {
        TestList failed = failed_tests_of(run, ledger);
        failed.erase(std::ranges::unique(failed, {}, &NamedTest::id).begin(), failed.end());
        unnamed += failed.empty() ? 1 : 0;
        std::ranges::for_each(failed, [&](const NamedTest& test) { ++counts[test.id]; });
    }
    Failures sum{unnamed >= repeats_of_a_steady_test || runs.size() >= failures_max};
    for (const auto& [id, count] : counts) {
        const bool is_flaky = record_of(runs.back().check, {id}, ledger).is_flaky();
        sum.has_repeated |= count + unnamed >= (is_flaky ? repeats_of_a_flaky_test : repeats_of_a_steady_test);
        sum.names_a_steady_test |= !is_flaky;
        if (sum.has_repeated && sum.names_a_steady_test) {
            break;
        }
    }
    return sum;
}

}  // namespace

Verdict weigh(const CaseAgainst& evidence, const Ledger& ledger) {
    const Failures failures = sum_up(evidence.failures, ledger);
    const bool has_passed = !evidence.passes.empty();
    if (has_passed && (!evidence.trunk_failures.empty() || !failures.names_a_steady_test)) {
        return Verdict::innocent;
    }
    if (!failures.has_repeated) {
        return evidence.passes.size() >= passes_after_a_steady_test_failed ? Verdict::innocent : Verdict::needs_own_run;
    }
    if (has_passed) {
        return evidence.trunk_passes >= trunk_passes_to_prove_steadiness ? Verdict::guilty_of_flakiness
                                                                         : Verdict::needs_trunk_run;
    }
    return evidence.trunk_passes > 0                                    ? Verdict::guilty
           : evidence.trunk_failures.size() >= repeats_of_a_steady_test ? Verdict::trunk_fails
                                                                        : Verdict::needs_trunk_run;
}

}  // namespace ft
