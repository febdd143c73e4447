// Rounds of checks on the newest trunk, and what a green one leads to. The red side is in breakage.cpp.

#include "lanes/checks/certifier.hpp"

#include <fmt/core.h>

#include "lanes/requests/releases.hpp"
#include "notes/git/commit.hpp"

namespace ft {
namespace {

using Health = Standing::Health;

constexpr std::chrono::seconds rest_after_an_error{30};

std::string tests_lost(const std::vector<Run>& before, const std::vector<Run>& now) {
    for (const Run& run : now) {
        for (const Run& earlier : before) {
            const std::uint64_t had = earlier.result.tests.value_or(TestCounts{}).ran;
            const std::uint64_t has = run.result.tests.value_or(TestCounts{}).ran;
            // Only an admin changes what a check runs, and may well mean it to run less.
            if (run.result.passed() && earlier.result.passed() && earlier.check == run.check && has < had) {
                return fmt::format("{} ran {} tests, and {} when trunk was last certified", run.check.name, has, had);
            }
        }
    }
    return {};
}

}  // namespace

Certifier::Certifier(const Ledger& ledger)
    : standing_(ledger.get<Standing>(Table::standing, {}).value_or(Standing{})) {}

void Certifier::hear(const Run& run, Time now) {
    const bool is_probe = run.id == probe_;
    if (!is_probe && round_runs_.erase(run.id) == 0) {
        return;
    }
    changed_ = true;
    probe_ = is_probe ? RunId::none : probe_;
    if (run.result.status == RunResult::Status::error) {
        standing_.problem = "the check " + run.sentence();
        rests_until_ = now + rest_after_an_error;
        return;
    }
    standing_.problem.clear();
    if (!is_probe) {
        standing_.round->runs.push_back(run);
        return;
    }
    Breakage& breakage = standing_.breakage.value();
    if (run.result.passed()) {
        breakage.good = probed_height_;
        breakage.good_is_known = true;
    } else {
        breakage.bad = probed_height_;
        breakage.failure = run;
    }
}

void Certifier::test_again() {
    again_ = true;
    rests_until_ = {};
}

bool Certifier::work(Workbench bench) {
    Cycle& cycle = bench.cycle;
    const Head& head = cycle.ledger().head;
    std::vector<Check> checks;
    std::ranges::copy_if(cycle.policy().checks(), std::back_inserter(checks),
                         [](const Check& check) { return check.when == Check::When::after; });
    if (standing_.epoch != 0 && (checks.empty() || standing_.epoch != head.epoch)) {
        start_over(bench);
    }
    const bool rests = cycle.time() < rests_until_;
    due_ = rests ? std::optional(rests_until_) : std::nullopt;
    // What the policy no longer asks for is not waited for, and a round that could not be run may as well be of the
    // tip.
    if (standing_.round && (standing_.round->checks != checks || (rests && round_runs_.empty()))) {
        end_round(bench);
    }
    if (standing_.breakage && std::ranges::count(checks, standing_.breakage->failure.check.name, &Check::name) == 0) {
        end_breakage(bench, false, "the check no longer applies");
    }
    bool wants_revert = false;
    if (!rests && !checks.empty()) {
        if (standing_.round) {
            advance_round(bench);
        }
        if (!standing_.round && (std::exchange(again_, false) || standing_.last.commit != head.tip)) {
            begin_round(bench, std::move(checks));
        }
        wants_revert = standing_.breakage && !standing_.breakage->is_bisected && bisect(bench);
    }
    if (std::exchange(changed_, false)) {
        cycle.ledger().put(Table::standing, {}, standing_);
    }
    return wants_revert;
}

/// There are no checks any more, or trunk has another history.
void Certifier::start_over(Workbench& bench) {
    end_round(bench);
    end_breakage(bench, false, "the check no longer applies");
    standing_ = {};
}

void Certifier::begin_round(Workbench& bench, std::vector<Check> checks) {
    const Head& head = bench.cycle.ledger().head;
    standing_.epoch = head.epoch;
    standing_.round = {head.tip, head.height, std::move(checks)};
    changed_ = true;
    advance_round(bench);
}

void Certifier::end_round(Workbench& bench) {
    for (const auto& [id, check] : std::exchange(round_runs_, {})) {
        bench.runs.cancel(bench.cycle, id);
    }
    standing_.round.reset();
    changed_ = true;
}

std::optional<Run> Certifier::standing_pass(const Check& check, const Oid& tree, Cycle& cycle) const {
    for (const Standing::Pass& pass : standing_.passes) {
        if (pass.run.check == check && stands_for(pass.run, tree, cycle.objects())) {
            return pass.run;
        }
    }
    return known_pass(cycle.ledger(), check, tree);
}

void Certifier::advance_round(Workbench& bench) {
    Round& round = standing_.round.value();
    const Oid tree = read_commit(bench.cycle.objects(), round.commit).tree;
    std::optional<Run> failure;
    for (const Check& check : round.checks) {
        const auto is_own = [&](const Run& run) { return run.check == check; };
        if (auto pass =
                std::ranges::none_of(round.runs, is_own) ? standing_pass(check, tree, bench.cycle) : std::nullopt) {
            round.runs.push_back(std::move(*pass));
        }
        const auto latest = std::find_if(round.runs.rbegin(), round.runs.rend(), is_own);
        const auto tries = std::ranges::count_if(round.runs, is_own);
        // A second run tells a flaky test from a broken one, unless this one is known to be broken.
        const bool is_broken = standing_.breakage && standing_.breakage->failure.check == check;
        if (tries > 0 && latest->result.passed()) {
            std::erase_if(standing_.passes,
                          [&](const Standing::Pass& pass) { return pass.run.check.name == check.name; });
            standing_.passes.push_back({*latest, round.height});
        } else if (tries >= (is_broken ? 1 : 2)) {
            failure = !failure || is_broken ? *latest : failure;
        } else if (std::ranges::none_of(round_runs_, [&](const auto& running) { return running.second == check; })) {
            const Run::Purpose purpose = tries == 0 ? Run::Purpose::certify : Run::Purpose::again;
            round_runs_[bench.runs.start(
                bench.cycle, {.check = check, .purpose = purpose, .tree = tree, .commit = round.commit})] = check;
        }
    }
    // Only its own result can tell that what was broken has been mended.
    const bool awaits_broken = standing_.breakage && std::ranges::any_of(round_runs_, [&](const auto& running) {
                                   return running.second.name == standing_.breakage->failure.check.name;
                               });
    if ((failure && !awaits_broken) || round_runs_.empty()) {
        standing_.last = round;
        standing_.lost_tests.clear();
        end_round(bench);
        failure ? conclude_red(bench, *failure) : conclude_green(bench);
    }
}

void Certifier::conclude_green(Workbench& bench) {
    Cycle& cycle = bench.cycle;
    const Round& round = standing_.last;
    for (const Run& run : round.runs) {
        if (!run.result.passed()) {
            cycle.announce({.kind = Event::Kind::check_flaky,
                            .text = fmt::format("{} in run {}, and then passed on the same tree", run.sentence(),
                                                to_string(run.id)),
                            .commit = round.commit});
        }
    }
    const Head& head = cycle.ledger().head;
    const std::uint64_t agreed = head.test_loss_agreed_at;
    // Whoever agreed to one landing's loss has not answered for an earlier one.
    const bool was_agreed = !standing_.loss_is_open && agreed > cycle.ledger().height_of(head.certified).value_or(0) &&
                            agreed <= round.height;
    standing_.lost_tests = was_agreed ? "" : tests_lost(standing_.certifying, round.runs);
    if (standing_.lost_tests.empty()) {
        certify(bench, {});
        return;
    }
    // To delete a failing test is no repair, so a red trunk stays so.
    standing_.health = standing_.breakage ? Health::red : Health::green;
    standing_.loss_is_open = true;
    reopen_repair(bench, standing_.lost_tests);
    cycle.note_checks(round.commit, round.runs, true, {});
    cycle.announce({.kind = Event::Kind::check_lost_tests, .text = standing_.lost_tests, .commit = round.commit});
}

void Certifier::certify(Workbench& bench, const std::string& accepted_by) {
    const Round& round = standing_.last;
    Ledger& ledger = bench.cycle.ledger();
    standing_.health = Health::green;
    standing_.lost_tests.clear();
    standing_.certifying = round.runs;
    changed_ = true;
    standing_.loss_is_open = false;
    end_breakage(bench, true, "the check passes again");
    if (round.height > ledger.height_of(ledger.head.certified).value_or(0)) {
        ledger.head.certified = round.commit;
        bench.cycle.note_checks(round.commit, round.runs, true, accepted_by);
        bench.cycle.announce({.kind = Event::Kind::trunk_certified,
                              .user = accepted_by,
                              .text = round.commit.abbreviated() + " is certified",
                              .commit = round.commit});
        if (bench.cycle.has_release()) {
            queue_release(bench.cycle, {.commit = round.commit});
        }
    }
}

Result<void> Certifier::accept_loss(Workbench bench, const Oid& commit, const std::string& by) {
    if (standing_.lost_tests.empty()) {
        return fail(ErrorKind::conflict, "no passing commit is waiting for agreement to a loss of tests",
                    "git ft checks shows where trunk stands");
    }
    if (commit && commit != standing_.last.commit) {
        return fail(ErrorKind::conflict,
                    fmt::format("{} has been tested since: {}", standing_.last.commit.hex(), standing_.lost_tests),
                    "agree to that one, or leave the commit out");
    }
    certify(bench, by);
    return {};
}

}  // namespace ft
