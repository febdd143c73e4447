// Rounds of checks on the newest trunk, and what a green one leads to. The red side is in breakage.cpp and blame.cpp.

#include "lanes/checks/certifier_stage.hpp"

#include <fmt/core.h>

#include "lanes/checks/lost_tests.hpp"
#include "lanes/checks/releases.hpp"
#include "lanes/ledger/past_landings.hpp"
#include "notes/check_note.hpp"
#include "notes/git/commit.hpp"

namespace ft {
namespace {

using Health = CertificationState::Health;

constexpr std::chrono::seconds backoff_after_an_error{30};

}  // namespace

CertifierStage::CertifierStage(const Context& context, const Ledger& ledger, Admission& admission,
                               IntentService& intents, Runs& runs)
    : admission_(&admission),
      intents_(&intents),
      runs_(&runs),
      releases_(context.has_release),
      state_(ledger.get_or_default<CertificationState>(Table::certification, {})) {
    // A run that was stored without the names of its tests would seem to have lost them all.
    if (state_.round) {
        std::erase_if(state_.round->runs, [&](const Run& run) { return !tests_of(run, ledger); });
    }
    if (!state_.breakage || state_.epoch != ledger.head.epoch) {
        return;
    }
    for (const HeightRange& cause : std::exchange(state_.breakage->undone, {})) {
        if (const auto revert = ledger.height_of(reverter_of(ledger, ledger.commit_at(cause.last)))) {
            state_.breakage->mends.push_back({*revert - 1, *revert});
        }
    }
}

Conclusion CertifierStage::judge_validated(Evaluation& evaluation) {
    Accepted& accepted = evaluation.accepted;
    accepted.agrees_to_lose_tests = std::ranges::any_of(accepted.decisions, agrees_to_lose_tests);
    return Proceed{};
}

void CertifierStage::on_landed(Cycle& cycle, const LiveProposal& /*live*/, Landing& landing) {
    if (Ledger& ledger = cycle.ledger(); landing.agrees_to_lose_tests) {
        ledger.head.test_loss_agreed_at = ledger.height_of(landing.commits.back().to).value();
    }
}

void CertifierStage::on_run_finished(Cycle& cycle, const Run& run) {
    // The gate has seen trunk itself fail, so its pass is out of date.
    if (run.purpose == Run::Purpose::gate && run.commit == cycle.ledger().head.tip && !run.result.passed() &&
        run.result.status != RunResult::Status::error && !state_.breakage) {
        forget_pass(cycle.ledger(), run.check, run.tree);
        std::erase_if(state_.passes, [&](const CertificationState::Pass& pass) { return pass.run.check == run.check; });
        again_ = changed_ = true;
    }
    const bool is_probe = run.id == probe_;
    const bool is_of_round = round_runs_.erase(run.id) > 0;
    if (!is_probe && !is_of_round && !comparisons_.on_run_finished(run) && !mend_trials_.on_run_finished(run)) {
        return;
    }
    changed_ = true;
    probe_ = is_probe ? RunId::none : probe_;
    if (run.result.status == RunResult::Status::error) {
        state_.problem = "the check " + run.sentence();
        next_try_ = cycle.time() + backoff_after_an_error;
        return;
    }
    state_.problem.clear();
    if (is_of_round) {
        state_.round->runs.push_back(run);
    } else if (is_probe) {
        probed_ = run;
    }
}

void CertifierStage::test_trunk_again() {
    again_ = true;
    next_try_ = {};
}

void CertifierStage::after_landings(Cycle& cycle) {
    CycleServices services(intents_->editor(cycle), *runs_);
    const Head& head = cycle.ledger().head;
    std::vector<Check> checks;
    // The gate's passes are reused, so its checks run here only on what came to trunk by another way.
    std::ranges::copy_if(cycle.policy().checks(), std::back_inserter(checks),
                         [](const Check& check) { return check.when != Check::When::optional; });
    if (state_.epoch != 0 && (checks.empty() || state_.epoch != head.epoch)) {
        start_over(services);
    }
    const bool backs_off = cycle.time() < next_try_;
    due_ = backs_off ? std::optional(next_try_) : std::nullopt;
    // What the policy no longer asks for is not waited for, and a round that could not run starts again at the tip.
    if (state_.round && (state_.round->checks != checks || (backs_off && round_runs_.empty()))) {
        end_round(services);
    }
    if (state_.breakage && std::ranges::none_of(checks, [&](const Check& check) {
            return is_same_check(check, state_.breakage->failure.check);
        })) {
        end_breakage(services, false, "the check no longer applies");
    }
    bool wants_revert = false;
    if (!backs_off && !checks.empty()) {
        if (state_.round) {
            advance_round(services);
        }
        // A protected branch is not tested until something has come to it.
        const bool is_untested = state_.last.commit != head.tip && head.height > head.protected_at;
        if (!state_.round && (std::exchange(again_, false) || is_untested)) {
            begin_round(services, std::move(checks));
        }
        wants_revert = follow_breakage(services);
    }
    if (std::exchange(changed_, false)) {
        cycle.ledger().put(Table::certification, {}, state_);
    }
    if (wants_revert) {
        propose_revert(cycle);
    }
}

/// For when there are no checks any more, or trunk has another history. What `certified` has passed still holds.
void CertifierStage::start_over(CycleServices& services) {
    end_round(services);
    end_breakage(services, false, "the check no longer applies");
    state_ = {.certifying = std::move(state_.certifying)};
}

void CertifierStage::begin_round(CycleServices& services, std::vector<Check> checks) {
    const Head& head = services.cycle.ledger().head;
    state_.epoch = head.epoch;
    state_.round = {head.tip, head.height, std::move(checks)};
    changed_ = true;
    advance_round(services);
}

void CertifierStage::end_round(CycleServices& services) {
    for (const auto& [id, check] : std::exchange(round_runs_, {})) {
        services.runs.cancel(services.cycle, id);
    }
    comparisons_.clear(services);
    state_.round.reset();
    changed_ = true;
}

std::optional<Run> CertifierStage::valid_pass(const Check& check, const Oid& tree, Cycle& cycle) const {
    for (const CertificationState::Pass& pass : state_.passes) {
        if (pass.run.check == check && stands_for(pass.run, tree, cycle.objects()) &&
            tests_of(pass.run, cycle.ledger())) {
            return pass.run;
        }
    }
    return known_pass(cycle.ledger(), check, tree);
}

void CertifierStage::advance_round(CycleServices& services) {
    Round& round = state_.round.value();
    const Oid tree = read_commit(services.cycle.objects(), round.commit).tree;
    std::optional<Run> failure;
    for (const Check& check : round.checks) {
        const auto is_own = [&](const Run& run) { return run.check == check; };
        if (auto pass =
                std::ranges::none_of(round.runs, is_own) ? valid_pass(check, tree, services.cycle) : std::nullopt) {
            round.runs.push_back(std::move(*pass));
        }
        const auto latest = std::find_if(round.runs.rbegin(), round.runs.rend(), is_own);
        const auto tries = std::ranges::count_if(round.runs, is_own);
        // A second run tells a flaky test from a broken one, unless the check is known to be broken.
        const bool is_broken = state_.breakage && state_.breakage->failure.check == check;
        if (tries > 0 && latest->result.passed()) {
            std::erase_if(state_.passes,
                          [&](const CertificationState::Pass& pass) { return is_same_check(pass.run.check, check); });
            state_.passes.push_back({*latest, round.height});
        } else if (tries >= (is_broken ? 1 : 2)) {
            failure = !failure || is_broken ? *latest : failure;
        } else if (std::ranges::none_of(round_runs_, [&](const auto& running) { return running.second == check; })) {
            const Run::Purpose purpose = tries == 0 ? Run::Purpose::certify : Run::Purpose::again;
            round_runs_[services.runs.start(
                services.cycle, {.check = check, .purpose = purpose, .tree = tree, .commit = round.commit})] = check;
        }
    }
    // Only a result of the broken check itself can tell that it has been mended.
    const bool awaits_broken = state_.breakage && std::ranges::any_of(round_runs_, [&](const auto& running) {
                                   return is_same_check(running.second, state_.breakage->failure.check);
                               });
    if (failure ? awaits_broken : !round_runs_.empty()) {
        return;
    }
    auto lost = failure ? std::optional<std::string>("") : find_lost_tests(services, comparisons_, state_);
    if (lost) {
        state_.last = round;
        state_.lost_tests.clear();
        end_round(services);
        failure ? conclude_red(services, *failure) : conclude_green(services, std::move(*lost));
    }
}

void CertifierStage::conclude_green(CycleServices& services, std::string lost_tests) {
    Cycle& cycle = services.cycle;
    const Round& round = state_.last;
    for (const Run& run : round.runs) {
        if (!run.result.passed()) {
            cycle.announce({.kind = Event::Kind::check_flaky,
                            .text = fmt::format("{} in run {}, and then passed on the same tree", run.sentence(),
                                                to_string(run.id)),
                            .commit = round.commit});
        }
    }
    state_.lost_tests = std::move(lost_tests);
    if (state_.lost_tests.empty()) {
        certify(services, {});
        return;
    }
    // To delete a failing test is no repair, so a red trunk stays so.
    state_.health = state_.breakage ? Health::red : Health::green;
    reopen_repair(services, round.height, state_.lost_tests);
    cycle.note_checks(round.commit, round.runs, true, {});
    cycle.announce({.kind = Event::Kind::check_lost_tests, .text = state_.lost_tests, .commit = round.commit});
}

void CertifierStage::certify(CycleServices& services, const std::string& accepted_by) {
    const Round& round = state_.last;
    Ledger& ledger = services.cycle.ledger();
    state_.health = Health::green;
    state_.lost_tests.clear();
    state_.certifying = round.runs;
    remember_certified_tests(round.runs, ledger);
    changed_ = true;
    end_breakage(services, true, "the check passes again");
    if (round.height > ledger.height_of(ledger.head.certified).value_or(0)) {
        const Oid old = std::exchange(ledger.head.certified, round.commit);
        services.cycle.note_checks(round.commit, round.runs, true, accepted_by);
        services.cycle.announce({.kind = Event::Kind::trunk_certified,
                                 .user = accepted_by,
                                 .text = round.commit.abbreviated() + " is certified",
                                 .commit = round.commit,
                                 .ref = certified_ref_of(ledger.head.branch),
                                 .old = old});
        if (releases_) {
            queue_release(services.cycle, {.commit = round.commit});
        }
    }
}

Result<void> CertifierStage::accept_lost_tests(Cycle& cycle, const Oid& commit, const std::string& by) {
    if (state_.lost_tests.empty()) {
        return fail(ErrorKind::conflict, "no passing commit is waiting for agreement to a loss of tests",
                    "git ft checks shows where trunk stands");
    }
    if (commit && commit != state_.last.commit) {
        return fail(ErrorKind::conflict,
                    fmt::format("{} has been tested since: {}", state_.last.commit.hex(), state_.lost_tests),
                    "agree to that one, or leave the commit out");
    }
    CycleServices services(intents_->editor(cycle), *runs_);
    certify(services, by);
    return {};
}

}  // namespace ft
