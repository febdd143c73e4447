#include "lanes/checks/flake_stage.hpp"

#include <fmt/core.h>

#include "lanes/checks/runs.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// When more tests fail at once and then pass, the machine was at fault.
constexpr std::size_t flakes_in_a_run_max = 5;

IntentSpec intent_for(const TestRecord& record, const Run& failure) {
    return {
        .title = "Steady a flaky test: " + record.shown_name(),
        .why = fmt::format("In the check {}, this test failed and then passed on the same tree. Find the cause, and "
                           "keep the test.\n\nThe end of the log (all of it: git ft checks log {}):\n{}",
                           record.check, to_string(failure.id), failure.result.log_end)};
}

}  // namespace

Result<void> FlakeStage::quarantine(Cycle& cycle, std::string_view key, TestRecord::Quarantine order) {
    auto record = find_test_record(cycle.ledger(), key);
    if (!record) {
        return fail(ErrorKind::not_found, "no test that has failed has that id",
                    "git ft checks tests --all lists them");
    }
    const std::string name = record->shown_name();
    cycle.announce({.kind = Event::Kind::test_quarantined,
                    .user = order.by,
                    .text = order.until > cycle.time()
                                ? fmt::format("{} is in quarantine until {}: {}", name,
                                              to_iso8601(unix_seconds(order.until)), order.reason)
                                : name + " is out of quarantine"});
    record->quarantine = std::move(order);
    put_test_record(cycle.ledger(), *record, cycle.time());
    return {};
}

void FlakeStage::count_once_landed(Run failure, std::vector<ProposalId> proposals, const Ledger& ledger) {
    proposals.insert(proposals.end(), failure.proposals.begin(), failure.proposals.end());
    const auto status_of = [&](ProposalId id) {
        return ledger.outcome(id).value_or(Outcome{.status = Status::queued}).status;
    };
    std::erase_if(proposals, [&](ProposalId id) { return status_of(id) == Status::landed; });
    if (std::ranges::count(proposals, Status::returned, status_of) == 0) {
        pending_.push_back({std::move(failure), std::move(proposals)});
    }
}

void FlakeStage::on_run_finished(Cycle& cycle, const Run& run) {
    if (run.commit && run.result.passed() && run.purpose != Run::Purpose::candidate) {
        look_for_flakes(cycle, run.check, run.tree);
    }
}

void FlakeStage::on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) {
    std::ranges::for_each(pending_, [&](Pending& pending) { std::erase(pending.proposals, live.id()); });
    if (auto record = find_test_record(cycle.ledger(), landing.intent)) {
        record->flakes = 0;
        put_test_record(cycle.ledger(), *record, cycle.time());
    }
}

void FlakeStage::on_returned(Cycle& /*cycle*/, const LiveProposal& live, const Refusal& /*refusal*/) {
    std::erase_if(pending_,
                  [&](const Pending& pending) { return std::ranges::count(pending.proposals, live.id()) > 0; });
}

void FlakeStage::after_landings(Cycle& cycle) {
    for (Pending& pending : std::exchange(pending_, {})) {
        pending.proposals.empty() ? count_flakes(cycle, pending.failure) : pending_.push_back(std::move(pending));
    }
    if (const Oid tree = cycle.ledger().head.tree; std::exchange(examined_tree_, tree) != tree) {
        for (const Check& check : gate_checks_of(cycle.policy())) {
            look_for_flakes(cycle, check, tree);
        }
    }
}

void FlakeStage::look_for_flakes(Cycle& cycle, const Check& check, const Oid& tree) {
    if (const auto failure = take_disproved_failure(cycle.ledger(), check, tree)) {
        count_flakes(cycle, *failure);
    }
}

void FlakeStage::count_flakes(Cycle& cycle, const Run& failure) {
    const std::vector<NamedTest> tests = failed_tests_of(failure, cycle.ledger());
    if (tests.size() > flakes_in_a_run_max) {
        return;
    }
    for (const NamedTest& test : tests) {
        IntentEditor intents = intents_->editor(cycle);
        TestRecord record = record_of(failure.check, test, cycle.ledger());
        if (!record.is_flaky() && intents.table().find(record.intent) == nullptr) {
            record.intent = intents.open(Intent::Kind::task, intent_for(record, failure));
        }
        ++record.flakes;
        record.last_flake = cycle.time();
        put_test_record(cycle.ledger(), record, cycle.time());
    }
}

}  // namespace ft
