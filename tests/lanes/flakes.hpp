#pragma once

#include <random>
#include <set>

#include "tests/lanes/landing_audit.hpp"

namespace ft::test {

/// The result of a run whose report has the one test `name`.
inline RunResult result_of_test(const std::string& name, bool failed, std::string summary = {}) {
    const TestList tests{{std::hash<std::string>{}(name), failed, name}};
    return {.status = failed ? RunResult::Status::failed : RunResult::Status::passed,
            .summary = std::move(summary),
            .tests = TestCounts{.ran = 1, .failed = failed ? 1U : 0U},
            .test_list_key = codec::encode(tests),
            .test_list = std::make_shared<const TestList>(tests)};
}

/// Fails some runs of the gate by chance, but never two with the same proposal, so none may be returned for that.
class Flakes {
public:
    static constexpr const char* summary = "ended on a good tree";

    explicit Flakes(Counts& counts) : counts_(&counts) {}

    bool strikes(const Run& run, std::mt19937& random) {
        const auto is_struck = [&](ProposalId id) { return struck_.contains(id); };
        if (run.proposals.empty() || run.purpose != Run::Purpose::gate) {
            return false;
        }
        (*counts_)["tested on top of others"] +=
            first_in_a_run_.contains(run.proposals.front()) && run.proposals.size() > 1 ? 1 : 0;
        first_in_a_run_.insert(run.proposals.front());
        if (std::ranges::any_of(run.proposals, is_struck) || random() % 4 != 0) {
            return false;
        }
        struck_.insert(run.proposals.begin(), run.proposals.end());
        ++(*counts_)["flaked"];
        return true;
    }

    static bool is_blamed(const Refusal& refusal) {
        return refusal.next == Next::fix && refusal.message.contains(summary);
    }

private:
    Counts* counts_;
    std::set<ProposalId> struck_;
    std::set<ProposalId> first_in_a_run_;
};

}  // namespace ft::test
