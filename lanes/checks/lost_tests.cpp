#include "lanes/checks/lost_tests.hpp"

#include <fmt/core.h>

#include "lanes/ledger/history.hpp"
#include "lanes/ledger/past_landings.hpp"

namespace ft {
namespace {

constexpr std::size_t named_lost_tests_max = 10;
// The writer reads a note for each commit, and landings wait meanwhile.
constexpr std::uint64_t searched_for_agreements_max = 1'000;

/// The tests that one check has to run.
struct ExpectedTests {
    Check check;
    std::uint64_t count = 0;  ///< How many it ran when `certified` moved.
    /// The tests that it ran then, less what agreed landings have removed. None if only their number is known.
    std::optional<TestList> tests;
    std::uint64_t excused_to = 0;  ///< The height up to which agreed landings have been taken into account.

    bool operator==(const ExpectedTests&) const = default;
    static auto fields(auto& self) { return std::tie(self.check, self.count, self.tests, self.excused_to); }
};

using Expectations = std::vector<ExpectedTests>;

std::uint64_t count_of_tests(const Run& run) {
    return run.result.tests.value_or(TestCounts{}).ran;
}

Expectations expectations_from(std::span<const Run> runs, const Ledger& ledger) {
    Expectations all;
    for (const Run& run : runs) {
        if (run.result.passed() && run.result.tests) {
            all.push_back({run.check, count_of_tests(run), tests_of(run, ledger)});
        }
    }
    return all;
}

/// Of tests that share a name, as many are missing as `present` has fewer.
TestList tests_missing(const TestList& wanted, const TestList& present) {
    TestList missing;
    std::ranges::set_difference(wanted, present, std::back_inserter(missing), {}, &NamedTest::id, &NamedTest::id);
    return missing;
}

/// To rename a check, or to move it to or from the gate, does not end what is expected of it.
ExpectedTests* expectation_for(const Check& check, Expectations& all, std::span<const Check> current) {
    auto found = std::ranges::find_if(all, [&](const ExpectedTests& one) { return is_same_check(one.check, check); });
    if (found == all.end()) {
        found = std::ranges::find_if(all, [&](const ExpectedTests& one) {
            return (one.check.name == check.name || (!check.run.empty() && one.check.run == check.run)) &&
                   std::ranges::none_of(current, [&](const Check& other) { return is_same_check(other, one.check); });
        });
    }
    return found != all.end() ? &*found : nullptr;
}

/// Works out what one passing run has lost.
class TestComparison {
public:
    TestComparison(CycleServices& services, SideRuns& runs, const Run& pass, ExpectedTests& expected)
        : services_(&services),
          ledger_(&services.cycle.ledger()),
          runs_(&runs),
          pass_(&pass),
          expected_(&expected),
          certified_height_(ledger_->height_of(ledger_->head.certified).value()),
          present_(tests_of(pass, *ledger_).value_or(TestList{})) {}

    /// Brings what is expected up to date for the commit at `height`. Returns false while it waits for a run.
    [[nodiscard]] bool update(std::uint64_t height) {
        const bool is_in_doubt = !expected_->tests || (expected_->check != pass_->check && !lost().empty());
        return (!is_in_doubt || learn_certified_tests()) && (!expected_->tests || excuse_agreed_landings(height));
    }

    [[nodiscard]] std::string describe_loss() const {
        const TestList missing = expected_->tests ? lost() : TestList{};
        if (expected_->tests ? missing.empty() : count_of_tests(*pass_) >= expected_->count) {
            return {};
        }
        std::vector<std::string> names;
        std::ranges::transform(missing, std::back_inserter(names), &NamedTest::name);
        std::erase(names, "");
        std::ranges::sort(names);
        names.resize(std::min(names.size(), named_lost_tests_max));
        std::string text = fmt::format("{} ran {} tests, and {} when trunk was last certified", pass_->check.name,
                                       count_of_tests(*pass_), expected_->count);
        for (const std::string& name : names) {
            text.append(&name == names.data() ? "; missing: " : ", ").append(name);
        }
        const std::size_t more = missing.size() - names.size();
        return more == 0
                   ? text
                   : text + (names.empty() ? fmt::format("; {} are missing", more) : fmt::format(" and {} more", more));
    }

private:
    [[nodiscard]] TestList lost() const { return tests_missing(*expected_->tests, present_); }

    [[nodiscard]] std::optional<Run> run_on(std::uint64_t height, ProbeTree probe) {
        return runs_->result(*services_, pass_->check, std::move(probe), ledger_->commit_at(height),
                             Run::Purpose::compare);
    }

    [[nodiscard]] std::optional<Run> run_on(std::uint64_t height) {
        return run_on(height, tree_to_probe(height, {}, services_->cycle));
    }

    /// An admin may have edited the check to run other tests. What it finds in the certified commit is then expected.
    [[nodiscard]] bool learn_certified_tests() {
        const auto run = run_on(certified_height_);
        if (run && run->result.passed()) {
            *expected_ = {run->check, count_of_tests(*run), tests_of(*run, *ledger_)};
        }
        return run.has_value();
    }

    [[nodiscard]] bool is_agreed(std::uint64_t height) const {
        Trees trees(services_->cycle.objects());
        const Oid commit = ledger_->commit_at(height);
        const auto noted = lineage_of(commit, ledger_->head, trees);
        return noted && std::ranges::any_of(noted->decisions, agrees_to_lose_tests) && !reverter_of(*ledger_, commit);
    }

    [[nodiscard]] bool excuse_agreed_landings(std::uint64_t height) {
        const std::uint64_t last = std::min(height, ledger_->head.test_loss_agreed_at);
        std::uint64_t& done = expected_->excused_to;
        if (lost().empty()) {
            return true;
        }
        done = std::max({done, certified_height_, last - std::min(last, searched_for_agreements_max)});
        while (done < last) {
            if (!is_agreed(done + 1)) {
                ++done;
                continue;
            }
            const Patch landing = patch_of_landing(done + 1, *ledger_, services_->cycle.objects());
            if (!excuse_landing(landing)) {
                return false;
            }
            done = landing.to;
            if (lost().empty()) {
                break;
            }
        }
        return true;
    }

    /// Only a pass shows that a test is gone: a run that fails may have stopped before it came to that test.
    [[nodiscard]] bool excuse_landing(const Patch& landing) {
        if (!touches(pass_->check, changes_of(landing, *ledger_, services_->cycle.objects()))) {
            return true;
        }
        const auto before = run_on(landing.from);
        const auto after = run_on(landing.to);
        if (!before || !after) {
            return false;
        }
        // If trunk was red around the landing, it is tried alone on the certified commit.
        if (!before->result.passed() || !after->result.passed()) {
            if (ProbeTree alone = tree_to_probe(certified_height_, {&landing, 1}, services_->cycle);
                !alone.is_doubtful) {
                const auto without = run_on(certified_height_);
                const auto with = run_on(landing.to, std::move(alone));
                if (!without || !with || excuse_difference(*without, *with)) {
                    return without && with;
                }
            }
        }
        excuse_difference(*before, *after);
        return true;
    }

    bool excuse_difference(const Run& before, const Run& after) {
        const auto had = tests_of(before, *ledger_);
        const auto has = tests_of(after, *ledger_);
        if (!after.result.passed() || !had || !has) {
            return false;
        }
        // Where a name has got more tests since, the landing may have removed only those.
        const TestList added = tests_missing(*had, *expected_->tests);
        expected_->tests = tests_missing(*expected_->tests, tests_missing(tests_missing(*had, *has), added));
        return true;
    }

    CycleServices* services_;
    const Ledger* ledger_;
    SideRuns* runs_;
    const Run* pass_;
    ExpectedTests* expected_;
    std::uint64_t certified_height_;
    TestList present_;
};

void store_expectations(const Expectations& all, Ledger& ledger) {
    if (ledger.get<Expectations>(Table::certified_tests, {}) != all) {
        ledger.put(Table::certified_tests, {}, all);
    }
}

}  // namespace

bool agrees_to_lose_tests(const Decision& made) {
    return made.layer == layer::human && made.approves() &&
           (!made.shown || std::ranges::count(made.shown->concerns, tests_check, &Concern::check) > 0);
}

void remember_certified_tests(std::span<const Run> runs, Ledger& ledger) {
    store_expectations(expectations_from(runs, ledger), ledger);
}

std::optional<std::string> find_lost_tests(CycleServices& services, SideRuns& comparisons,
                                           const CertificationState& state) {
    Ledger& ledger = services.cycle.ledger();
    const Round& round = state.round.value();
    if (!ledger.height_of(ledger.head.certified)) {
        return "";
    }
    auto stored = ledger.get<Expectations>(Table::certified_tests, {});
    Expectations all = stored ? std::move(*stored) : expectations_from(state.certifying, ledger);
    std::string losses;
    bool waits = false;
    for (const Run& run : round.runs) {
        ExpectedTests* expected = run.result.passed() ? expectation_for(run.check, all, round.checks) : nullptr;
        if (expected == nullptr) {
            continue;
        }
        TestComparison comparison(services, comparisons, run, *expected);
        waits = !comparison.update(round.height) || waits;
        if (const std::string loss = comparison.describe_loss(); !loss.empty()) {
            losses.append(losses.empty() ? "" : "; ").append(loss);
        }
    }
    store_expectations(all, ledger);
    return waits ? std::nullopt : std::optional(losses);
}

}  // namespace ft
