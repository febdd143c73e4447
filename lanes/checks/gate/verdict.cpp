#include "lanes/checks/gate/verdict.hpp"

#include <map>

#include "lanes/checks/test_records.hpp"

namespace ft {
namespace {

constexpr std::size_t repeats_without_a_report = 2;
// A test may be flaky before it is known to be. If it fails one run in five, two more failures follow once in 25.
constexpr std::size_t repeats_of_a_steady_test = 3;
constexpr std::size_t repeats_of_a_flaky_test = 8;
constexpr std::size_t failures_max = 8;

constexpr std::size_t trunk_passes_to_prove_steadiness = 16;
constexpr std::size_t trunk_failures_to_prove_it_broken = 2;

struct Failures {
    bool has_repeated = false;
    bool names_a_steady_test = false;
};

bool has_failed(const TestList& failed, const NamedTest& test) {
    return std::ranges::binary_search(failed, test.id, {}, &NamedTest::id);
}

/// Trunk's failure explains nothing if it lacks a test that has failed in each run with the proposal.
std::size_t count_like_trunk_failures(const CaseAgainst& evidence, const Ledger& ledger) {
    TestList always = evidence.trunk_failures.empty() ? TestList{} : failed_tests_of(evidence.failures.back(), ledger);
    for (const Run& run : always.empty() ? std::span<const Run>{} : evidence.failures) {
        const TestList failed = failed_tests_of(run, ledger);
        std::erase_if(always, [&](const NamedTest& test) { return !has_failed(failed, test); });
    }
    return std::ranges::count_if(evidence.trunk_failures, [&](const Run& run) {
        const TestList failed = failed_tests_of(run, ledger);
        return failed.empty() ||
               std::ranges::all_of(always, [&](const NamedTest& test) { return has_failed(failed, test); });
    });
}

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
    Failures sum{unnamed >= repeats_without_a_report || runs.size() >= failures_max};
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

GateVerdict weigh(const CaseAgainst& evidence, const Ledger& ledger) {
    const Failures failures = sum_up(evidence.failures, ledger);
    const std::size_t trunk_failures = count_like_trunk_failures(evidence, ledger);
    const std::size_t trunk_passes = evidence.trunk_passes + evidence.trunk_failures.size() - trunk_failures;
    const bool has_passed = !evidence.passes.empty();
    if (has_passed && (trunk_failures > 0 || !failures.names_a_steady_test)) {
        return GateVerdict::innocent;
    }
    if (!failures.has_repeated) {
        const std::size_t needed = evidence.failures.size() > 1 || evidence.is_known_to_vary
                                       ? passes_after_a_steady_test_failed_again
                                       : passes_after_a_steady_test_failed;
        return evidence.passes.size() >= needed ? GateVerdict::innocent : GateVerdict::needs_own_run;
    }
    // Trunk has shown the test to be flaky.
    if (trunk_passes > 0 && trunk_failures > 0 && evidence.failures.size() < repeats_of_a_flaky_test) {
        return GateVerdict::needs_own_run;
    }
    if (has_passed || (evidence.is_known_to_vary && trunk_failures == 0)) {
        return trunk_passes >= trunk_passes_to_prove_steadiness ? GateVerdict::guilty_of_flakiness
                                                                : GateVerdict::needs_trunk_run;
    }
    return trunk_passes > 0                                      ? GateVerdict::guilty
           : trunk_failures >= trunk_failures_to_prove_it_broken ? GateVerdict::trunk_fails
                                                                 : GateVerdict::needs_trunk_run;
}

bool names_a_steady_test(const Run& failure, const Ledger& ledger) {
    return std::ranges::any_of(failed_tests_of(failure, ledger), [&](const NamedTest& test) {
        return !record_of(failure.check, test, ledger).is_flaky();
    });
}

}  // namespace ft
