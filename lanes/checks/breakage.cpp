// What the certifier does about a red trunk: suspects, the bisect, the repair intent and the brake.

#include <set>

#include <fmt/core.h>

#include "lanes/checks/certifier.hpp"
#include "lanes/checks/culprits.hpp"
#include "lanes/history.hpp"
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
        for (const NotedWrite& write :
             lineage_of(commit, cycle.ledger().head, trees).value_or(NotedProposal{}).write_set) {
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

}  // namespace

void Certifier::conclude_red(Bench& bench, const Run& failure) {
    Cycle& cycle = bench.cycle;
    const Round& round = standing_.last;
    standing_.health = Standing::Health::red;
    cycle.note_checks(round.commit, round.runs, false, {});
    const auto has_passed = [&](const Check& check) {
        return std::ranges::any_of(round.runs,
                                   [&](const Run& run) { return run.check.name == check.name && run.result.passed(); });
    };
    // What was broken has been mended, and something else is.
    if (standing_.breakage && has_passed(standing_.breakage->failure.check)) {
        end_breakage(bench, true);
    }
    if (standing_.breakage) {
        const auto repair = bench.board.load(standing_.breakage->repair, cycle.ledger());
        if (repair && repair->state == Intent::State::landed &&
            cycle.ledger().height_of(repair->commit) <= round.height) {
            bench.intents.reopen(repair->id,
                                 fmt::format("{} is still red: {} (run {})", round.commit.abbreviated(),
                                             failure.sentence(), to_string(failure.id)),
                                 "fasttrunk");
        }
        return;
    }
    Breakage breakage{.failure = failure, .good = round.height - 1, .bad = round.height};
    const auto pass =
        std::ranges::find(standing_.passes, failure.check, [](const Standing::Pass& known) { return known.run.check; });
    if (pass != standing_.passes.end() && pass->height < round.height) {
        breakage.good = pass->height;
        breakage.good_is_known = true;
        breakage.culprits = likely_culprits(failure, breakage.good, breakage.bad, cycle.ledger(), cycle.objects());
    }
    brake(cycle, breakage.culprits);
    cycle.announce({.kind = Event::Kind::trunk_red,
                    .text = fmt::format("{} (run {})", failure.sentence(), to_string(failure.id)),
                    .commit = round.commit});
    standing_.breakage = std::move(breakage);
}

void Certifier::end_breakage(Bench& bench, bool is_mended) {
    if (!standing_.breakage) {
        return;
    }
    bench.runs.cancel(bench.cycle, std::exchange(probe_, RunId::none));
    if (const IntentId repair = standing_.breakage->repair; bench.board.find(repair) != nullptr) {
        bench.intents.finish(repair, is_mended, is_mended ? "the check passes again" : "the check no longer applies");
    }
    bench.cycle.ledger().head.braked.clear();
    standing_.breakage.reset();
    changed_ = true;
}

Oid Certifier::bisect(Bench& bench) {
    Breakage& breakage = standing_.breakage.value();
    Cycle& cycle = bench.cycle;
    while (probe_ == RunId::none && breakage.bad - breakage.good > 1) {
        const std::uint64_t middle = (breakage.good + breakage.bad) / 2;
        const Oid commit = cycle.ledger().commit_at(middle);
        const Oid tree = read_commit(cycle.objects(), commit).tree;
        const Check& check = breakage.failure.check;
        changed_ = true;
        if (standing_pass(check, tree, cycle)) {
            breakage.good = middle;
        } else if (stands_for(breakage.failure, tree, cycle.objects())) {
            breakage.bad = middle;
        } else {
            probe_ = bench.runs.start(
                cycle, {.check = check, .purpose = Run::Purpose::bisect, .tree = tree, .commit = commit});
        }
    }
    return probe_ == RunId::none ? name_first_bad(bench) : Oid{};
}

Oid Certifier::name_first_bad(Bench& bench) {
    Breakage& breakage = standing_.breakage.value();
    Cycle& cycle = bench.cycle;
    Trees trees(cycle.objects());
    breakage.is_bisected = true;
    changed_ = true;
    breakage.first_bad = breakage.good_is_known ? cycle.ledger().commit_at(breakage.bad) : Oid{};
    const auto landing = breakage.first_bad ? lineage_of(breakage.first_bad, cycle.ledger().head, trees) : std::nullopt;
    if (landing) {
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
    // A revert was somebody's decision, and to revert it could go back and forth for ever.
    return landing && !landing->reverts && cycle.policy().on_red().revert ? breakage.first_bad : Oid{};
}

}  // namespace ft
