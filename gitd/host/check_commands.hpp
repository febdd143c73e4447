#pragma once

#include "gitd/host/repository.hpp"
#include "lanes/checks/test_records.hpp"

/// Commands and snapshots for checks and their runs. Each blocks for the writer, unless it says otherwise.
namespace ft {

/// Does not wait.
void report_run_result(Repository& repository, RunId id, RunResult result);
/// `commit` is the commit that passes with fewer tests, or none for whichever that is.
[[nodiscard]] Result<void> accept_lost_tests(Repository& repository, const std::string& branch, const Oid& commit,
                                             const std::string& by);
[[nodiscard]] Result<void> test_trunk_again(Repository& repository, const std::string& branch);

[[nodiscard]] Result<void> quarantine_test(Repository& repository, const std::string& key,
                                           const TestRecord::Quarantine& order);

/// Brings `runs`, as read from the ledger, up to date. A run that a restart has cut short is still stored as running.
[[nodiscard]] std::vector<Run> current_runs(Repository& repository, std::vector<Run> runs);

/// What another system says of the run of an external check.
struct ExternalReport {
    RunResult::Status status = RunResult::Status::error;
    std::string reporter;
    std::string url;
    std::string log;
};

/// Ends `run`. Fails if it has ended in another way.
[[nodiscard]] Result<void> report_external_result(Repository& repository, const Run& run, const ExternalReport& report);

}  // namespace ft
