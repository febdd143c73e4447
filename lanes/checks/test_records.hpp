#pragma once

#include <optional>
#include <vector>

#include "ft/check.hpp"
#include "ft/event.hpp"
#include "lanes/ledger/ledger.hpp"

namespace ft {

/// What is known of a test that has ever failed. It is kept for each name of a check, across branches.
struct TestRecord {
    struct Quarantine {
        Time until;
        std::string by;
        std::string reason;

        static auto fields(auto& self) { return std::tie(self.until, self.by, self.reason); }
    };

    std::string check;
    std::uint64_t id = 0;
    std::string name;
    std::uint64_t failures = 0;
    RunId last_failure = RunId::none;
    /// How often it has failed and then passed on one tree whose changes have landed, since its intent last landed.
    std::uint64_t flakes = 0;
    Time last_flake;
    IntentId intent = IntentId::none;
    std::optional<Quarantine> quarantine;

    [[nodiscard]] bool is_flaky() const { return flakes > 0; }
    [[nodiscard]] bool is_quarantined(Time now) const { return quarantine && now < quarantine->until; }
    /// What the API and the ledger call it.
    [[nodiscard]] std::string key() const;
    [[nodiscard]] std::string shown_name() const;

    static auto fields(auto& self) {
        return std::tie(self.check, self.id, self.name, self.failures, self.last_failure, self.flakes, self.last_flake,
                        self.intent, self.quarantine);
    }
};

/// A new record if there is none.
[[nodiscard]] TestRecord record_of(const Check& check, const NamedTest& test, const Ledger& ledger);
[[nodiscard]] std::optional<TestRecord> find_test_record(const Ledger& ledger, std::string_view key);
/// The test that `intent` was opened to steady.
[[nodiscard]] std::optional<TestRecord> find_test_record(const Ledger& ledger, IntentId intent);
[[nodiscard]] std::vector<TestRecord> all_test_records(const Ledger& ledger);
void put_test_record(Ledger& ledger, const TestRecord& record, Time now);

[[nodiscard]] std::vector<NamedTest> failed_tests_of(const Run& run, const Ledger& ledger);

/// Counts the failures of a run that has just ended. If they are all in quarantine, it makes the run a pass, and
/// returns until when that holds. `tests_ran_min` is how many tests a whole run has.
std::optional<Time> record_failures(Run& run, std::uint64_t tests_ran_min, Ledger& ledger, Time now);

}  // namespace ft
