// What the certifier does about a red trunk: suspects, the repair intent, the brake and the revert.

#include <set>

#include <fmt/core.h>

#include "lanes/checks/certifier_stage.hpp"
#include "lanes/checks/commit_results.hpp"
#include "lanes/checks/culprits.hpp"
#include "lanes/checks/probes.hpp"
#include "lanes/land/orders.hpp"
#include "lanes/ledger/history.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::size_t named_tests_max = 20;
constexpr std::size_t quoted_why_bytes_max = 4'000;

void brake(Cycle& cycle, std::span<const Oid> culprits) {
    Trees trees(cycle.objects());
    std::set<std::string> lanes;
    for (const Oid& commit : cycle.policy().on_red().brake ? culprits : std::span<const Oid>{}) {
        for (const NotedWrite& write : account_of(commit, cycle.ledger(), trees).write_set) {
            lanes.insert(cycle.policy().lane_of(write.path));
        }
    }
    cycle.ledger().head.braked = {lanes.begin(), lanes.end()};
}

IntentSpec repair_of(const Breakage& breakage, const std::optional<NotedProposal>& landing, const BranchHead& head) {
    const Run& failure = breakage.shown_failure();
    const std::string since = breakage.first_bad ? " since " + breakage.first_bad.abbreviated() : "";
    std::string why = fmt::format(
        "The check {}{}.\nIt runs: {}\n", failure.sentence(), breakage.first_bad ? "" : ", and has never passed",
        clip(failure.check.external.empty() ? failure.check.run : "elsewhere, as " + failure.check.external, 500));
    if (landing) {
        why += fmt::format(
            "\nThe first commit that fails is {} \"{}\", from {}. Its why: {}\n", breakage.first_bad.hex(),
            clip(landing->intent.title, 200), landing->agent_id,
            landing->intent.why.empty() ? "none was given" : clip(landing->intent.why, quoted_why_bytes_max));
    }
    const std::span failing(failure.result.failing);
    for (const std::string& test : failing.first(std::min(failing.size(), named_tests_max))) {
        why += fmt::format("{}- {}\n", &test == failing.data() ? "\nFailing tests:\n" : "", test);
    }
    why += fmt::format("\nThe end of the log (all of it: git ft checks log {}):\n{}", to_string(failure.id),
                       failure.result.log_end);
    // It names no paths, so that nobody's lease can keep it from being taken.
    return {.title = fmt::format("Repair {}: {} fails{}", head.is_trunk() ? "trunk" : clip(head.branch, 100),
                                 clip(printable(failure.check.name), 100), since),
            .why = std::move(why),
            .priority = priority_max};
}

std::optional<NotedProposal> first_bad_landing(const Breakage& breakage, Cycle& cycle) {
    Trees trees(cycle.objects());
    return breakage.first_bad ? std::optional(account_of(breakage.first_bad, cycle.ledger(), trees)) : std::nullopt;
}

}  // namespace

void CertifierStage::conclude_red(CycleServices& services, const Run& failure) {
    Cycle& cycle = services.cycle;
    const Round& round = state_.last;
    state_.health = CertificationState::Health::red;
    cycle.note_checks(round.commit, round.runs, false, {});
    if (!state_.breakage) {
        begin_breakage(services, {failure, round.height}, {});
        return;
    }
    const Check broken = state_.breakage->failure.check;
    const auto own = std::find_if(round.runs.rbegin(), round.runs.rend(),
                                  [&](const Run& run) { return is_same_check(run.check, broken); });
    if (own != round.runs.rend() && own->result.passed()) {
        end_breakage(services, true, "the check passes again");
        begin_breakage(services, {failure, round.height}, {});
    } else if (own != round.runs.rend() && own->check != broken) {
        // The edited check may fail for another cause. Whoever works on the repair keeps it meanwhile.
        reopen_repair(services, round.height, fmt::format("{} (run {})", own->sentence(), to_string(own->id)));
        const IntentId repair = std::exchange(state_.breakage->repair, IntentId::none);
        end_breakage(services, false, {});
        begin_breakage(services, {*own, round.height}, {.repair = repair});
    }
}

bool CertifierStage::reopen_repair(CycleServices& services, std::uint64_t height, const std::string& why) {
    const Ledger& ledger = services.cycle.ledger();
    const auto repair = state_.breakage ? services.table.load(state_.breakage->repair, ledger) : std::nullopt;
    if (!repair || repair->state != Intent::State::landed || ledger.height_of(repair->commit) > height) {
        return false;
    }
    services.intents.reopen(repair->id, fmt::format("{} is still red: {}", ledger.commit_at(height).abbreviated(), why),
                            "fasttrunk");
    return true;
}

void CertifierStage::rewrite_repair(CycleServices& services) {
    const Breakage& breakage = state_.breakage.value();
    if (const Intent* live = breakage.is_bisected ? services.table.find(breakage.repair) : nullptr) {
        IntentSpec spec = repair_of(breakage, first_bad_landing(breakage, services.cycle), services.cycle.start());
        Intent repair = *live;
        repair.spec.title = std::move(spec.title);
        repair.spec.why = std::move(spec.why);
        services.intents.amend(std::move(repair));
    }
}

void CertifierStage::begin_breakage(CycleServices& services, const TipFailure& failure, Breakage known) {
    Cycle& cycle = services.cycle;
    const Run& run = failure.run;
    Breakage& breakage = state_.breakage.emplace(std::move(known));
    breakage.failure = run;
    breakage.repeated = failure;
    breakage.bad = failure.height;
    if (!breakage.good_is_known) {
        breakage.good = failure.height - 1;
        const auto pass = std::ranges::find_if(state_.passes, [&](const CertificationState::Pass& one) {
            return is_same_check(one.run.check, run.check);
        });
        if (pass != state_.passes.end() && pass->height < failure.height) {
            // If the check has been edited since, that commit has to pass anew.
            breakage.good_is_known = pass->run.check == run.check;
            breakage.good = pass->height - (breakage.good_is_known ? 0 : 1);
        } else if (const std::uint64_t first = cycle.start().protected_at; first > 0) {
            // A protected branch was not tested as it came, so the bisect begins there.
            breakage.good = std::min(first, failure.height) - 1;
        }
    }
    if (breakage.good_is_known) {
        breakage.culprits = likely_culprits(run, breakage.good, breakage.bad, cycle);
    }
    brake(cycle, breakage.culprits);
    cycle.announce({.kind = Event::Kind::trunk_red,
                    .text = fmt::format("{} (run {})", run.sentence(), to_string(run.id)),
                    .commit = cycle.ledger().commit_at(failure.height)});
}

void CertifierStage::end_breakage(CycleServices& services, bool is_mended, std::string reason) {
    if (!state_.breakage) {
        return;
    }
    services.runs.cancel(services.cycle, std::exchange(probe_, RunId::none));
    probed_.reset();
    mend_trials_.clear(services);
    if (const IntentId repair = state_.breakage->repair; services.table.find(repair) != nullptr) {
        services.intents.finish(repair, is_mended, std::move(reason));
    }
    services.cycle.ledger().head.braked.clear();
    state_.breakage.reset();
    changed_ = true;
}

bool CertifierStage::name_first_bad(CycleServices& services) {
    Breakage& breakage = state_.breakage.value();
    Cycle& cycle = services.cycle;
    breakage.is_bisected = true;
    changed_ = true;
    breakage.first_bad = breakage.good_is_known ? cycle.ledger().commit_at(breakage.bad) : Oid{};
    const auto landing = first_bad_landing(breakage, cycle);
    if (landing) {
        breakage.guilty = heights_of_landing(breakage.bad, cycle.ledger(), cycle.objects());
        breakage.culprits =
            with_unseen_culprits(breakage.first_bad, *landing, breakage.failure, cycle.ledger(), cycle.objects());
        brake(cycle, {&breakage.first_bad, 1});
        if (breakage.first_bad != state_.last.commit &&
            !check_note_of(breakage.first_bad, cycle.ledger(), cycle.objects())) {
            cycle.note_checks(breakage.first_bad, {&breakage.failure, 1}, false, {});
        }
        cycle.announce({.kind = Event::Kind::trunk_bisected,
                        .user = landing->agent_id,
                        .text = fmt::format("{} first fails at {} \"{}\"", breakage.failure.check.name,
                                            breakage.first_bad.abbreviated(), landing->intent.title),
                        .commit = breakage.first_bad});
    }
    if (services.table.find(breakage.repair) != nullptr) {
        rewrite_repair(services);
    } else {
        breakage.repair = services.intents.open(Intent::Kind::repair, repair_of(breakage, landing, cycle.start()));
    }
    // A revert was somebody's decision, and to revert it could go back and forth for ever. A set-up may fail for
    // want of a network, and older commits then pass only because theirs is cached.
    return landing && !landing->reverts && !breakage.failure.result.in_setup && !breakage.is_doubtful &&
           cycle.policy().on_red().revert;
}

void CertifierStage::propose_revert(Cycle& cycle) {
    const Breakage& breakage = state_.breakage.value();
    const HeightRange guilty = breakage.guilty.value();
    const Ledger& ledger = cycle.ledger();
    const std::string reason = fmt::format("It is the first landing at which {} (run {}).", breakage.failure.sentence(),
                                           to_string(breakage.failure.id));
    if (auto submission = order_revert(ledger.commit_at(guilty.last), the_server(), reason, ledger, cycle.objects(),
                                       cycle.time(), ledger.commit_at(guilty.first), breakage.first_bad)) {
        submission->options.wait = false;
        admission_->admit_unattended(cycle, std::make_unique<PreparedPush>(std::move(*submission)));
    }
}

}  // namespace ft
