// How the certifier finds the commit to blame for a red trunk, and moves on once that cause is mended.

#include <set>

#include <fmt/core.h>

#include "lanes/checks/certifier_stage.hpp"
#include "lanes/ledger/past_landings.hpp"

namespace ft {
namespace {

using TestIds = std::vector<std::uint64_t>;

/// Which tests of a run failed, and which ran.
class TestResults {
public:
    TestResults(const Run& run, const Ledger& ledger) : tests_(tests_of(run, ledger).value_or(TestList{})) {
        for (const NamedTest& test : tests_) {
            if (test.failed) {
                failed_.push_back(test.id);
            }
        }
    }

    [[nodiscard]] const TestIds& failed() const { return failed_; }

    [[nodiscard]] TestIds failed_among(const TestIds& ids) const {
        TestIds both;
        std::ranges::set_intersection(failed_, ids, std::back_inserter(both));
        return both;
    }

    [[nodiscard]] std::size_t count(std::uint64_t id) const {
        return std::ranges::equal_range(tests_, id, {}, &NamedTest::id).size();
    }

    [[nodiscard]] bool has_passed(const TestIds& ids) const {
        return failed_among(ids).empty() && std::ranges::all_of(ids, [&](std::uint64_t id) { return count(id) > 0; });
    }

private:
    TestList tests_;
    TestIds failed_;
};

std::optional<TipFailure> failure_in(const Round& round, const Check& check) {
    const auto latest =
        std::find_if(round.runs.rbegin(), round.runs.rend(), [&](const Run& run) { return run.check == check; });
    return latest == round.runs.rend() || latest->result.passed() ? std::nullopt
                                                                  : std::optional(TipFailure{*latest, round.height});
}

/// What has landed since the last explained failure and may have mended the first bad commit: a revert of it, later
/// edits of the files that it wrote, and everything. The last is not worth a run if its tests still fail and its files
/// are as they were.
std::vector<Patch> possible_mends(const Breakage& breakage, bool still_fails, const Ledger& ledger,
                                  const Objects& objects) {
    const std::uint64_t since = std::max(breakage.bad, breakage.explained_height);
    const std::uint64_t until = breakage.unexplained->height;
    std::vector<Patch> mends;
    for (const std::uint64_t height : std::set{breakage.bad, heights_of_landing(breakage.bad, ledger, objects).last}) {
        const std::uint64_t revert = ledger.height_of(reverter_of(ledger, ledger.commit_at(height))).value_or(0);
        if (revert > since && revert <= until) {
            mends.push_back({revert - 1, revert});
        }
    }
    Patch edits{breakage.bad, until};
    std::ranges::transform(changes_of({breakage.bad - 1, breakage.bad}, ledger, objects),
                           std::back_inserter(edits.paths), &Change::path);
    const bool is_edited = !edits.paths.empty() && !changes_of({since, until, edits.paths}, ledger, objects).empty();
    if (is_edited) {
        mends.push_back(std::move(edits));
    }
    if ((is_edited || !still_fails) && since > breakage.bad) {
        mends.push_back({since, until});
    }
    std::erase_if(
        mends, [&](const Patch& mend) { return !touches(breakage.failure.check, changes_of(mend, ledger, objects)); });
    return mends;
}

/// Whether the first bad commit has been mended, as far as can be told yet.
struct MendSearch {
    bool waits = false;
    std::optional<Breakage> next;  ///< Set if it is mended: where the search for the next cause starts.
};

/// The first bad commit is mended if its tree passes with a later landing, or if all the tests that it broke pass.
MendSearch search_for_mend(CycleServices& services, SideRuns& trials, const Breakage& breakage) {
    Cycle& cycle = services.cycle;
    const Run& newest = breakage.unexplained->run;
    const TestResults first(breakage.failure, cycle.ledger());
    const TestResults now(newest, cycle.ledger());
    const TestIds broken = breakage.sought_tests.empty() ? first.failed() : first.failed_among(breakage.sought_tests);
    const bool still_fails =
        std::ranges::any_of(now.failed_among(broken), [&](std::uint64_t id) { return now.count(id) == 1; });
    for (Patch& mend : possible_mends(breakage, still_fails, cycle.ledger(), cycle.objects())) {
        Breakage next{.good = breakage.bad, .good_is_known = true, .mends = breakage.mends};
        next.mends.push_back(std::move(mend));
        ProbeTree probe = tree_to_probe(breakage.bad, next.mends, cycle);
        if (probe.tree == newest.tree || probe.tree == breakage.failure.tree) {
            continue;
        }
        const auto trial = trials.result(services, newest.check, std::move(probe),
                                         cycle.ledger().commit_at(breakage.bad), Run::Purpose::bisect);
        if (!trial) {
            return {.waits = true};
        }
        if (trial->result.passed()) {
            return {.next = std::move(next)};
        }
    }
    if (!broken.empty() && now.has_passed(broken) && !now.failed().empty()) {
        return {
            .next = Breakage{
                .good = breakage.good, .good_is_known = true, .mends = breakage.mends, .sought_tests = now.failed()}};
    }
    return {};
}

/// The lines of `log` without their digits, which are mostly times and counts.
std::set<std::string> lines_of_log(std::string log) {
    std::erase_if(log, [](char letter) { return letter >= '0' && letter <= '9'; });
    const std::vector<std::string_view> lines = split(log, '\n');
    return {lines.begin(), lines.end()};
}

/// Whether `shown` tells of anything that `newest` does not have.
bool is_outdated_by(const RunResult& newest, const RunResult& shown) {
    if (shown.failing.empty()) {
        return shown.summary != newest.summary ||
               !std::ranges::includes(lines_of_log(newest.log_end), lines_of_log(shown.log_end));
    }
    return std::ranges::any_of(shown.failing,
                               [&](const std::string& test) { return std::ranges::count(newest.failing, test) == 0; });
}

void narrow(Breakage& breakage, const Run& probe, std::uint64_t height, const Ledger& ledger) {
    const TestResults results(probe, ledger);
    const TestIds& sought = breakage.sought_tests;
    const bool fails_otherwise = !sought.empty() && !results.failed().empty() && results.failed_among(sought).empty();
    if (probe.result.passed() || fails_otherwise) {
        breakage.good = height;
        breakage.good_is_known = true;
        // The run may have stopped at the other failure.
        breakage.is_doubtful = breakage.is_doubtful || (fails_otherwise && !results.has_passed(sought));
        if (height >= breakage.bad && breakage.repeated) {
            breakage.bad = breakage.repeated->height;
            breakage.failure = breakage.repeated->run;
        }
    } else {
        breakage.bad = height;
        breakage.failure = probe;
        if (probe.purpose == Run::Purpose::again) {
            breakage.repeated = {probe, height};
        }
    }
}

}  // namespace

bool CertifierStage::follow_breakage(CycleServices& services) {
    bool wants_revert = false;
    while (state_.breakage && (state_.breakage->is_bisected || bisect(services))) {
        Breakage& breakage = *state_.breakage;
        // Newer failures wait for the one that is being explained, or a busy trunk would never let that end.
        const auto newest = failure_in(state_.last, breakage.failure.check);
        if (newest ? !breakage.unexplained && newest->run.id != breakage.explained_run
                   : breakage.unexplained.has_value()) {
            mend_trials_.clear(services);
            breakage.unexplained = newest;
            changed_ = true;
        }
        if (!breakage.unexplained && breakage.is_bisected) {
            return wants_revert;
        }
        const Cause cause = breakage.unexplained ? explain_failure(services) : Cause::same;
        if (cause == Cause::unknown) {
            return wants_revert;
        }
        wants_revert = cause == Cause::same && (state_.breakage->is_bisected ? wants_revert : name_first_bad(services));
    }
    return false;
}

bool CertifierStage::bisect(CycleServices& services) {
    Breakage& breakage = state_.breakage.value();
    Cycle& cycle = services.cycle;
    const auto probed = std::exchange(probed_, std::nullopt);
    // A commit that fails in another way than the later one may have met a flaky test, so it is run once more.
    const bool repeats = probed && !probed->result.passed() && probed->purpose == Run::Purpose::bisect &&
                         is_outdated_by(breakage.failure.result, probed->result);
    if (probed && !repeats) {
        narrow(breakage, *probed, probed_height_, cycle.ledger());
        changed_ = true;
    }
    while (probe_ == RunId::none) {
        auto height = next_probe(breakage, cycle.ledger(), cycle.objects());
        // No commit is blamed for a single failure.
        const bool confirms =
            !height && breakage.good_is_known && breakage.repeated && breakage.repeated->run.id != breakage.failure.id;
        height = confirms ? breakage.bad : height;
        if (!height) {
            return true;
        }
        ProbeTree probe = tree_to_probe(*height, breakage.mends, cycle);
        const Check& check = breakage.failure.check;
        // The repository does not have the trees that mends were made on.
        const bool can_compare = breakage.mends.empty() && !confirms;
        breakage.is_doubtful = breakage.is_doubtful || probe.is_doubtful;
        changed_ = true;
        if (can_compare && valid_pass(check, probe.tree, cycle)) {
            breakage.good = *height;
            breakage.good_is_known = true;
        } else if (can_compare && stands_for(breakage.failure, probe.tree, cycle.objects())) {
            breakage.bad = *height;
        } else {
            const Oid commit = cycle.ledger().commit_at(*height);
            probed_height_ = *height;
            const Run::Purpose purpose = repeats || confirms ? Run::Purpose::again : Run::Purpose::bisect;
            probe_ =
                services.runs.start(cycle, {.check = check, .purpose = purpose, .tree = probe.tree, .commit = commit},
                                    std::make_shared<const ObjectSet>(std::move(probe.made)));
        }
    }
    return false;
}

CertifierStage::Cause CertifierStage::explain_failure(CycleServices& services) {
    Breakage& breakage = state_.breakage.value();
    const TipFailure newest = breakage.unexplained.value();
    const bool may_be_mended =
        breakage.good_is_known && breakage.bad > 1 && newest.height > std::max(breakage.bad, breakage.explained_height);
    MendSearch search = may_be_mended ? search_for_mend(services, mend_trials_, breakage) : MendSearch{};
    // A broken check is run once a round, so what is left of its failure may be chance.
    const auto repeated =
        search.next && newest.run.purpose != Run::Purpose::again
            ? mend_trials_.result(services, newest.run.check, {newest.run.tree}, newest.run.commit, Run::Purpose::again)
            : newest.run;
    if (search.waits || !repeated) {
        return Cause::unknown;
    }
    changed_ = true;
    if (search.next && !repeated->result.passed()) {
        end_breakage(services, true, "its cause was mended, and the check still fails for another");
        begin_breakage(services, newest, std::move(*search.next));
        return Cause::other;
    }
    breakage.unexplained.reset();
    breakage.explained_run = newest.run.id;
    if (search.next) {
        again_ = true;
        due_ = Time{};
        return Cause::unknown;
    }
    breakage.explained_height = newest.height;
    const bool is_outdated = is_outdated_by(newest.run.result, breakage.shown_failure().result);
    breakage.newer_failure = is_outdated ? newest.run : breakage.newer_failure;
    const std::string why = fmt::format("{} (run {})", newest.run.sentence(), to_string(newest.run.id));
    if (reopen_repair(services, newest.height, why) || is_outdated) {
        rewrite_repair(services);
    }
    return Cause::same;
}

}  // namespace ft
