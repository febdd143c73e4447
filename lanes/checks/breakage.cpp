// What the certifier does about a red trunk: suspects, the bisect, the repair intent and the brake.

#include <set>

#include <fmt/core.h>

#include "lanes/checks/certifier.hpp"
#include "lanes/checks/culprits.hpp"
#include "lanes/checks/probes.hpp"
#include "lanes/history.hpp"
#include "lanes/review/records.hpp"
#include "notes/encoding.hpp"
#include "notes/git/commit.hpp"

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

Aim repair_of(const Breakage& breakage, const std::optional<NotedProposal>& landing) {
    const Run& failure = breakage.failure;
    const std::string since = breakage.first_bad ? " since " + breakage.first_bad.abbreviated() : "";
    std::string why = fmt::format("The check {}{}.\nIt runs: {}\n", failure.sentence(),
                                  breakage.first_bad ? "" : ", and has never passed", clip(failure.check.run, 500));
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
    return {.title = fmt::format("Repair trunk: {} fails{}", clip(printable(failure.check.name), 100), since),
            .why = std::move(why),
            .priority = priority_max};
}

/// Whether the commit of `round` has the revert of the guilty proposal.
bool is_undone_by(const Round& round, const Breakage& breakage, const Ledger& ledger) {
    const Oid reverter = breakage.guilty ? reverter_of(ledger, ledger.commit_at(breakage.guilty->last)) : Oid{};
    return reverter && ledger.height_of(reverter).value_or(round.height + 1) <= round.height;
}

}  // namespace

void Certifier::conclude_red(Workbench& bench, const Run& failure) {
    Cycle& cycle = bench.cycle;
    const Round& round = standing_.last;
    standing_.health = Standing::Health::red;
    cycle.note_checks(round.commit, round.runs, false, {});
    const auto has_passed = [&](const Check& check) {
        return std::ranges::any_of(round.runs,
                                   [&](const Run& run) { return run.check.name == check.name && run.result.passed(); });
    };
    std::vector<Stretch> undone;
    if (const auto& breakage = standing_.breakage; breakage && has_passed(breakage->failure.check)) {
        end_breakage(bench, true, "the check passes again");
    } else if (breakage && breakage->failure.check == failure.check && is_undone_by(round, *breakage, cycle.ledger())) {
        undone = breakage->undone;
        undone.push_back(*breakage->guilty);
        end_breakage(bench, true, "its cause was reverted, and the check still fails for another");
    }
    standing_.breakage ? reopen_repair(bench, fmt::format("{} (run {})", failure.sentence(), to_string(failure.id)))
                       : begin_breakage(bench, failure, std::move(undone));
}

void Certifier::reopen_repair(Workbench& bench, const std::string& why) {
    const Ledger& ledger = bench.cycle.ledger();
    const Round& round = standing_.last;
    const auto repair = standing_.breakage ? bench.board.load(standing_.breakage->repair, ledger) : std::nullopt;
    if (repair && repair->state == Intent::State::landed && ledger.height_of(repair->commit) <= round.height) {
        bench.intents.reopen(repair->id, fmt::format("{} is still red: {}", round.commit.abbreviated(), why),
                             "fasttrunk");
    }
}

void Certifier::begin_breakage(Workbench& bench, const Run& failure, std::vector<Stretch> undone) {
    Cycle& cycle = bench.cycle;
    const Round& round = standing_.last;
    Breakage breakage{.failure = failure, .good = round.height - 1, .bad = round.height, .undone = std::move(undone)};
    const auto pass = std::ranges::find(standing_.passes, failure.check.name,
                                        [](const Standing::Pass& known) { return known.run.check.name; });
    if (pass != standing_.passes.end() && pass->height < round.height) {
        // If the check has been edited since, that commit has to pass anew.
        breakage.good_is_known = pass->run.check == failure.check;
        breakage.good = pass->height - (breakage.good_is_known ? 0 : 1);
    }
    if (!breakage.undone.empty()) {
        breakage.good = breakage.undone.back().last;
        breakage.good_is_known = true;
    }
    if (breakage.good_is_known) {
        breakage.culprits = likely_culprits(failure, breakage.good, breakage.bad, cycle.ledger(), cycle.objects());
    }
    brake(cycle, breakage.culprits);
    cycle.announce({.kind = Event::Kind::trunk_red,
                    .text = fmt::format("{} (run {})", failure.sentence(), to_string(failure.id)),
                    .commit = round.commit});
    standing_.breakage = std::move(breakage);
}

void Certifier::end_breakage(Workbench& bench, bool is_mended, std::string reason) {
    if (!standing_.breakage) {
        return;
    }
    bench.runs.cancel(bench.cycle, std::exchange(probe_, RunId::none));
    if (const IntentId repair = standing_.breakage->repair; bench.board.find(repair) != nullptr) {
        bench.intents.finish(repair, is_mended, std::move(reason));
    }
    bench.cycle.ledger().head.braked.clear();
    standing_.breakage.reset();
    changed_ = true;
}

bool Certifier::bisect(Workbench& bench) {
    Breakage& breakage = standing_.breakage.value();
    Cycle& cycle = bench.cycle;
    while (probe_ == RunId::none) {
        const auto height = next_probe(breakage, cycle.ledger(), cycle.objects());
        if (!height) {
            return name_first_bad(bench);
        }
        ProbeTree probe = tree_to_probe(*height, breakage.undone, cycle.ledger(), cycle.objects());
        const Check& check = breakage.failure.check;
        // The repository does not have the trees that landings were taken out of.
        const bool can_compare = breakage.undone.empty();
        breakage.is_doubtful = breakage.is_doubtful || probe.is_doubtful;
        changed_ = true;
        if (can_compare && standing_pass(check, probe.tree, cycle)) {
            breakage.good = *height;
            breakage.good_is_known = true;
        } else if (can_compare && stands_for(breakage.failure, probe.tree, cycle.objects())) {
            breakage.bad = *height;
        } else {
            const Oid commit = cycle.ledger().commit_at(*height);
            probed_height_ = *height;
            probe_ = bench.runs.start(
                cycle, {.check = check, .purpose = Run::Purpose::bisect, .tree = probe.tree, .commit = commit},
                std::make_shared<const ObjectSet>(std::move(probe.made)));
        }
    }
    return false;
}

bool Certifier::name_first_bad(Workbench& bench) {
    Breakage& breakage = standing_.breakage.value();
    Cycle& cycle = bench.cycle;
    Trees trees(cycle.objects());
    breakage.is_bisected = true;
    changed_ = true;
    breakage.first_bad = breakage.good_is_known ? cycle.ledger().commit_at(breakage.bad) : Oid{};
    const auto landing =
        breakage.first_bad ? std::optional(account_of(breakage.first_bad, cycle.ledger(), trees)) : std::nullopt;
    if (landing) {
        breakage.guilty = stretch_around(breakage.bad, cycle.ledger(), cycle.objects());
        breakage.culprits =
            with_accomplices(breakage.first_bad, *landing, breakage.failure, cycle.ledger(), cycle.objects());
        brake(cycle, {&breakage.first_bad, 1});
        cycle.announce({.kind = Event::Kind::trunk_bisected,
                        .user = landing->agent_id,
                        .text = fmt::format("{} first fails at {} \"{}\"", breakage.failure.check.name,
                                            breakage.first_bad.abbreviated(), landing->intent.title),
                        .commit = breakage.first_bad});
    }
    breakage.repair = bench.intents.open(Intent::Kind::repair, repair_of(breakage, landing));
    // A revert was somebody's decision, and to revert it could go back and forth for ever. A set-up may fail for
    // want of a network, and older commits then pass only because theirs is cached.
    return landing && !landing->reverts && !breakage.failure.result.in_setup && !breakage.is_doubtful &&
           cycle.policy().on_red().revert;
}

}  // namespace ft
