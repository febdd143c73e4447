#include "lanes/checks/test_records.hpp"

#include <fmt/core.h>

#include "lanes/checks/runs.hpp"
#include "lanes/work/intent_table.hpp"
#include "notes/git/hash.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::chrono::days record_lifetime{90};
// When more tests fail at once, the build or the machine is at fault, and each would cost a row.
constexpr std::size_t recorded_failures_max = 100;

}  // namespace

std::string TestRecord::key() const {
    return to_hex(sha256(codec::sortable(id) + check)).substr(0, 12);
}

std::string TestRecord::shown_name() const {
    return name.empty() ? key() : clip(printable(name), 150);
}

TestRecord record_of(const Check& check, const NamedTest& test, const Ledger& ledger) {
    TestRecord fresh{check.name, test.id, test.name};
    return find_test_record(ledger, fresh.key()).value_or(fresh);
}

std::optional<TestRecord> find_test_record(const Ledger& ledger, std::string_view key) {
    return ledger.get<TestRecord>(Table::test_records, key);
}

std::optional<TestRecord> find_test_record(const Ledger& ledger, IntentId intent) {
    const auto key =
        intent == IntentId::none ? std::nullopt : ledger.get<std::string>(Table::flake_intents, key_of(intent));
    return key ? find_test_record(ledger, *key) : std::nullopt;
}

std::vector<TestRecord> all_test_records(const Ledger& ledger) {
    std::vector<TestRecord> records;
    ledger.scan(Table::test_records, {}, [&](std::string_view /*key*/, std::string_view value) {
        records.push_back(codec::decode<TestRecord>(value));
        return true;
    });
    return records;
}

void put_test_record(Ledger& ledger, const TestRecord& record, Time now) {
    ledger.put(Table::test_records, record.key(), record, now + record_lifetime);
    if (record.intent != IntentId::none) {
        ledger.put(Table::flake_intents, key_of(record.intent), record.key(), now + record_lifetime);
    }
}

std::vector<NamedTest> failed_tests_of(const Run& run, const Ledger& ledger) {
    TestList tests =
        run.result.tests && run.result.tests->failed > 0 ? tests_of(run, ledger).value_or(TestList{}) : TestList{};
    std::erase_if(tests, [](const NamedTest& test) { return !test.failed; });
    return tests;
}

std::optional<Time> record_failures(Run& run, std::uint64_t tests_ran_min, Ledger& ledger, Time now) {
    const std::vector<NamedTest> failed = failed_tests_of(run, ledger);
    if (failed.empty() || failed.size() > recorded_failures_max) {
        return std::nullopt;
    }
    Time excused_until = Time::max();
    std::vector<std::string> unexcused;
    for (const NamedTest& test : failed) {
        TestRecord record = record_of(run.check, test, ledger);
        ++record.failures;
        record.last_failure = run.id;
        put_test_record(ledger, record, now);
        if (record.is_quarantined(now)) {
            excused_until = std::min(excused_until, record.quarantine->until);
        } else {
            unexcused.push_back(record.shown_name());
        }
    }
    RunResult& result = run.result;
    if (!unexcused.empty() && unexcused.size() < failed.size() && result.status == RunResult::Status::failed) {
        result.summary =
            fmt::format("failed {} of {} tests: {}{}, and {} in quarantine", failed.size(), result.tests->ran,
                        unexcused.front(), unexcused.size() > 1 ? ", ..." : "", failed.size() - unexcused.size());
    }
    // A runner that stops at its first failure has left the later tests untried.
    if (!unexcused.empty() || !result.is_report_whole || result.tests->ran < tests_ran_min) {
        return std::nullopt;
    }
    result.status = RunResult::Status::passed;
    result.summary =
        fmt::format("passed, though {} of {} tests failed in quarantine", failed.size(), result.tests->ran);
    return excused_until;
}

}  // namespace ft
