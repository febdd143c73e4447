#include "lanes/checks/runs.hpp"

#include <fmt/core.h>

#include "lanes/checks/test_records.hpp"
#include "lanes/land/ref_moves.hpp"
#include "lanes/merge/glob.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/seal.hpp"

namespace ft {
namespace {

constexpr std::chrono::days run_lifetime{14};
// Changes whenever a run would see other files or record other results, so that no older pass is reused.
constexpr std::string_view run_format = "2";

/// A hash of all that can change a run's result.
std::string input_key(const Check& check, const Oid& tree) {
    Check input = check;
    input.name.clear();
    input.when = {};
    input.paths.clear();
    return sha256(codec::encode(input).append(tree.raw()).append(run_format));
}

/// Whether the server itself reads the file. A script beside the policy is a file like any other.
bool is_policy_file(const Path& path) {
    const std::string_view name = cut(path.str(), '/').second;
    return is_policy_path(path) && (name == "policy.toml" || (name.starts_with("rules/") && name.ends_with(".toml")));
}

void put_run(Cycle& cycle, const Run& run) {
    cycle.ledger().put(Table::runs, key_of(run.id), run, cycle.time() + run_lifetime);
}

/// The check's latest pass is stored under no tree.
void remember_result(Cycle& cycle, Run& run) {
    Ledger& ledger = cycle.ledger();
    const Time forgotten = cycle.time() + run_lifetime;
    const std::string key = input_key(run.check, run.tree);
    if (run.result.passed()) {
        ledger.put(Table::passes, key, run.id, forgotten);
        ledger.put(Table::passes, input_key(run.check, {}), run.id, forgotten);
    } else if (run.result.tests && run.result.tests->failed > 0) {
        const auto latest = run.check.is_selective ? std::nullopt : known_pass(ledger, run.check, {});
        const std::uint64_t ran_before = latest ? latest->result.tests.value_or(TestCounts{}).ran : 0;
        const auto excused_until = record_failures(run, ran_before, ledger, cycle.time());
        ledger.put(excused_until ? Table::passes : Table::failures, key, run.id,
                   std::min(excused_until.value_or(forgotten), forgotten));
    }
}

/// Each run gets a commit of its own, so that no result for another can be taken for this one's.
std::shared_ptr<const ObjectSet> offer(Cycle& cycle, Run& run, const std::shared_ptr<const ObjectSet>& objects) {
    auto all = std::make_shared<ObjectSet>(objects ? *objects : ObjectSet{});
    run.offered =
        add_object(*all, ObjectType::commit,
                   fmt::format("tree {0}\nparent {1}\nauthor {2}\ncommitter {2}\n\nRun {3}: test this for {4}\n",
                               run.tree.hex(), (run.commit ? run.commit : cycle.ledger().head.tip).hex(),
                               server_person(cycle.time()), to_string(run.id), cycle.context().name_of(run.branch)));
    cycle.ledger().put(Table::offers, key_of(run.id), Offer{run.offered, all->all()});
    record_ref_move(cycle, {offered_ref_of(run.id), {}, run.offered}, the_server().user, *all);
    return all;
}

void take_back_offer(Cycle& cycle, RunId id, const Oid& commit) {
    cycle.ledger().erase(Table::offers, key_of(id));
    const std::string ref = offered_ref_of(id);
    cycle.announce({.kind = Event::Kind::ref_moved,
                    .user = the_server().user,
                    .text = ref + " was deleted",
                    .ref = ref,
                    .old = commit});
}

}  // namespace

RunId Runs::start(Cycle& cycle, Run run, std::shared_ptr<const ObjectSet> objects) {
    const RunId id{++cycle.ledger().head.runs};
    run.id = id;
    run.started = cycle.time();
    run.branch = cycle.start().branch;
    if (!run.check.external.empty()) {
        objects = offer(cycle, run, objects);
    }
    put_run(cycle, run);
    under_way_[id] = run;
    to_start_.push_back({std::move(run), std::move(objects)});
    return id;
}

void Runs::cancel(Cycle& cycle, RunId id) {
    if (finish(cycle, id, {RunResult::Status::cancelled, "was no longer needed"})) {
        to_cancel_.push_back(id);
    }
}

std::optional<Run> Runs::finish(Cycle& cycle, RunId id, RunResult result) {
    auto node = under_way_.extract(id);
    if (!node) {
        return std::nullopt;
    }
    Run& run = node.mapped();
    run.result = std::move(result);
    if (run.offered) {
        take_back_offer(cycle, id, run.offered);
    }
    if (const auto tests = std::exchange(run.result.test_list, nullptr)) {
        cycle.ledger().put(Table::test_lists, run.result.test_list_key, *tests, cycle.time() + run_lifetime);
    }
    if (run.purpose != Run::Purpose::generate) {
        remember_result(cycle, run);
    }
    put_run(cycle, run);
    return std::move(run);
}

void Runs::take_back_old_offers(Cycle& cycle) {
    if (!std::exchange(may_have_old_offers_, false)) {
        return;
    }
    cycle.ledger().scan(Table::offers, {}, [&](std::string_view key, std::string_view value) {
        if (!under_way_.contains(run_of(key))) {
            take_back_offer(cycle, run_of(key), codec::decode<Offer>(value).commit);
        }
        return true;
    });
}

void Runs::take_effects(Effects& effects) {
    effects.runs_to_start = std::exchange(to_start_, {});
    effects.runs_to_cancel = std::exchange(to_cancel_, {});
}

void Runs::abandon() {
    may_have_old_offers_ = true;
    to_start_.clear();
    for (const auto& [id, run] : std::exchange(under_way_, {})) {
        to_cancel_.push_back(id);
    }
}

std::optional<Run> known_pass(const Ledger& ledger, const Check& check, const Oid& tree) {
    const auto id = ledger.get<RunId>(Table::passes, input_key(check, tree));
    auto run = id ? ledger.get<Run>(Table::runs, key_of(*id)) : std::nullopt;
    if (run) {
        run->check = check;
    }
    return run;
}

void forget_pass(Ledger& ledger, const Check& check, const Oid& tree) {
    ledger.erase(Table::passes, input_key(check, tree));
}

std::optional<Run> take_disproved_failure(Ledger& ledger, const Check& check, const Oid& tree) {
    const std::string key = input_key(check, tree);
    const auto failure = ledger.get<RunId>(Table::failures, key);
    const auto pass = failure ? known_pass(ledger, check, tree) : std::nullopt;
    // A pass with tests in quarantine has disproved nothing.
    if (!pass || pass->id < *failure || pass->result.tests.value_or(TestCounts{}).failed > 0) {
        return std::nullopt;
    }
    ledger.erase(Table::failures, key);
    return ledger.get<Run>(Table::runs, key_of(*failure));
}

std::optional<TestList> tests_of(const Run& run, const Ledger& ledger) {
    return run.result.tests ? ledger.get<TestList>(Table::test_lists, run.result.test_list_key) : TestList{};
}

Check as_run_at_the_gate(Check check) {
    check.is_selective = !check.run_affected.empty();
    return check;
}

Check with_every_test(Check check) {
    check.is_selective = false;
    return check;
}

std::vector<Check> gate_checks_of(const Policy& policy) {
    std::vector<Check> checks;
    for (const Check& check : policy.checks()) {
        if (check.when == Check::When::before) {
            checks.push_back(as_run_at_the_gate(check));
        }
    }
    return checks;
}

Check with_usual_setup(Check command, const Policy& policy) {
    for (const Check& check : policy.checks()) {
        if (command.setup.empty()) {
            command.setup = check.setup;
            command.setup_files = check.setup_files;
        }
    }
    return command;
}

Refusal refusal_for_run(const Run& run) {
    const bool is_error = run.result.status == RunResult::Status::error;
    Refusal refusal = Refusal::of(
        Code::check_failed, "the check " + run.sentence(),
        is_error ? "nothing is known against your change: tell the operator, then push again"
                 : fmt::format("it ran on trunk with your change merged in. git ft sync, mend it, then push again; git "
                               "ft checks log {} shows the whole log",
                               to_string(run.id)));
    refusal.next = is_error ? Next::retry : Next::fix;
    refusal.run = static_cast<std::uint64_t>(run.id);
    refusal.log = run.result.log_end;
    return refusal;
}

bool touches(const Check& check, std::span<const Change> changes) {
    GlobList paths;
    std::ranges::for_each(check.paths, [&](const std::string& glob) { paths.add(glob); });
    // A check that cannot pass must not keep an admin from mending it.
    return std::ranges::any_of(changes, [&](const Change& change) {
        // Attributes decide how other files are checked out.
        return !is_policy_file(change.path) &&
               (paths.empty() || paths.covers(change.path) || change.path.name() == ".gitattributes");
    });
}

bool stands_for(const Run& run, const Oid& tree, const Objects& objects) {
    Trees trees(objects);
    return run.tree == tree || !touches(run.check, diff_trees(trees, run.tree, tree));
}

}  // namespace ft
