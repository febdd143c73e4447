#include "tests/lanes/staged_history.hpp"

namespace ft::test {
namespace {

/// The histories would prove little if they never came to the `hard_cases`.
void run_histories(unsigned count, bool has_branches, const std::vector<std::string>& hard_cases) {
    Counts counts;
    for (unsigned seed = 1; seed <= count; ++seed) {
        CAPTURE(seed);
        StagedHistory(seed, counts, has_branches).run();
    }
    for (const std::string& seen : hard_cases) {
        CAPTURE(seen);
        CHECK(counts[seen] >= 30);
    }
}

TEST_CASE("nothing takes a change past a stage of the policy then in force, and every proposal ends") {
    run_histories(300, false,
                  {"tested",
                   "untested",
                   "check-failed",
                   "flaked",
                   "tested on top of others",
                   "rule",
                   "held",
                   "approved by a person",
                   "approved by a model",
                   "revised",
                   "paused",
                   "braked",
                   "reverted",
                   "waited for a turn",
                   "candidate",
                   "won",
                   "adopted",
                   "upstream",
                   "faults",
                   "generated",
                   "generated and tested",
                   "waited in line",
                   "lost with an earlier cycle"});
}

TEST_CASE("protected branches pass the same stages, under trunk's policy") {
    run_histories(
        300, true,
        {"tested on a branch", "untested on a branch", "backported", "already-landed", "check-failed", "rule", "held",
         "paused", "braked", "reverted", "adopted", "upstream", "faults", "generated", "lost with an earlier cycle"});
}

}  // namespace
}  // namespace ft::test
