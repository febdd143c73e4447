#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ft/proposal.hpp"

namespace ft {

/// A command that judges one tree: a `[[check]]` of the policy.
struct Check {
    /// An optional check is run only on candidates, to choose among them.
    enum class When { after, before, optional };

    std::string name;
    std::string run;
    When when = When::after;
    std::vector<std::string> paths;  ///< What it depends on. None stands for all but the policy itself.
    std::uint64_t timeout_seconds = 600;
    std::string setup;  ///< Runs first, and sees only `setup_files`.
    std::vector<std::string> setup_files;
    std::vector<std::string> reports;  ///< The JUnit or TAP files that it writes.
    std::vector<std::string> keep;     ///< Other files to keep as evidence.
    /// In place of `run`: the name of the status that another system reports.
    std::string external;
    std::string reporter;  ///< Who may report it. If empty, the user whose name is `external`.
    /// What the gate runs in place of `run`. It is told which files the change can reach.
    std::string run_affected;
    std::string serve;             ///< In place of `run`: starts an app, which a browser then uses.
    std::uint64_t p95_ms_max = 0;  ///< Bounds the app's response times, unless it is 0.

    /// Set in the gate's copy of a check that has `run_affected`.
    bool is_selective = false;

    [[nodiscard]] const std::string& command() const { return is_selective ? run_affected : run; }
    bool operator==(const Check&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.name, self.run, self.when, self.paths, self.timeout_seconds, self.setup, self.setup_files,
                        self.reports, self.keep, self.external, self.reporter, self.run_affected, self.serve,
                        self.p95_ms_max, self.is_selective);
    }
};

/// A command that makes files from others: a `[[generate]]` of the policy.
struct Generator {
    std::vector<std::string> paths;  ///< What it makes, and all that it may change.
    std::vector<std::string> from;
    Check command;  ///< Has only a name, `run`, the timeout and the set-up.

    bool operator==(const Generator&) const = default;
    static auto fields(auto& self) { return std::tie(self.paths, self.from, self.command); }
};

/// What a generator's command has written or deleted among its `paths`.
struct MadeFiles {
    std::map<Path, Entry> entries;  ///< A deleted file has the default entry.
    ObjectSet blobs;
};

/// What the policy does about a red trunk, beside opening an intent to repair it.
struct RedRules {
    bool revert = false;
    bool brake = false;
};

/// Counts from 1 in each repository.
enum class RunId : std::uint64_t { none = 0 };

[[nodiscard]] inline std::string to_string(RunId id) {
    return std::to_string(static_cast<std::uint64_t>(id));
}

struct TestCounts {
    std::uint64_t ran = 0;  ///< The tests that passed or failed.
    std::uint64_t failed = 0;
    std::uint64_t skipped = 0;

    static auto fields(auto& self) { return std::tie(self.ran, self.failed, self.skipped); }
};

/// One test that ran. Different tests may share a name, and are then listed once each.
struct NamedTest {
    std::uint64_t id = 0;  ///< A hash of its whole name, without what differs from run to run.
    bool failed = false;
    std::string name;  ///< For messages. Empty for the later tests of a very large suite.

    bool operator==(const NamedTest&) const = default;
    static auto fields(auto& self) { return std::tie(self.id, self.failed, self.name); }
};

/// Sorted by id.
using TestList = std::vector<NamedTest>;

struct KeptFile {
    std::string name;
    std::uint64_t bytes = 0;

    static auto fields(auto& self) { return std::tie(self.name, self.bytes); }
};

/// How a run ended. Secrets in its texts are masked.
struct RunResult {
    /// Only `passed` is a pass. With `error` the check could not be run, which says nothing about the tree.
    enum class Status { running, passed, failed, timed_out, crashed, no_tests, error, cancelled };
    static constexpr auto status_names = std::to_array<std::string_view>(
        {"running", "passed", "failed", "timed-out", "crashed", "no-tests", "error", "cancelled"});

    Status status = Status::running;
    std::string summary;  ///< Completes a sentence that starts with the check's name.
    std::uint64_t ms = 0;
    std::optional<TestCounts> tests;  ///< None without a report.
    std::vector<std::string> failing;
    std::string log_end;
    std::string log_digest;  ///< SHA-256, in hex.
    std::vector<KeptFile> files;
    std::string runner;
    bool in_setup = false;  ///< It got no further than its set-up.
    /// The key under which the list of its tests is stored. Empty without a report.
    std::string test_list_key;
    std::string url;  ///< Where an external check shows the run.
    /// The list of its tests, only on the way to the writer. It can be large, so it is no part of a stored run.
    std::shared_ptr<const TestList> test_list;
    /// What a generator that passed has made. It too is only on the way to the writer.
    std::shared_ptr<const MadeFiles> made;

    /// Its command ran to the end, and wrote every report without a flaw. This too is only on the way to the writer.
    bool is_report_whole = false;

    [[nodiscard]] bool passed() const { return status == Status::passed; }
    static auto fields(auto& self) {
        return std::tie(self.status, self.summary, self.ms, self.tests, self.failing, self.log_end, self.log_digest,
                        self.files, self.runner, self.in_setup, self.test_list_key, self.url);
    }
};

[[nodiscard]] inline std::string_view name_of(RunResult::Status status) {
    return RunResult::status_names.at(static_cast<std::size_t>(status));
}

/// One check, or one generator's command, on one tree.
struct Run {
    enum class Purpose { gate, certify, again, bisect, candidate, compare, generate };
    static constexpr auto purpose_names =
        std::to_array<std::string_view>({"gate", "certify", "again", "bisect", "candidate", "compare", "generate"});

    RunId id = RunId::none;
    Check check;
    Purpose purpose = Purpose::certify;
    Oid tree;
    Oid commit;                         ///< None at the gate.
    std::vector<ProposalId> proposals;  ///< At the gate.
    Time started;
    RunResult result;
    std::vector<std::string> makes;  ///< A generator's `paths`.
    std::string branch;              ///< Empty for trunk.
    Oid offered;                     ///< The commit with `tree` that is offered to an external check.
    Oid trunk_tree;                  ///< At the gate: what `proposals` were merged onto.
    bool repeats_setup = false;      ///< It does not take the set-up from the cache.

    [[nodiscard]] std::string sentence() const { return check.name + ' ' + result.summary; }
    static auto fields(auto& self) {
        return std::tie(self.id, self.check, self.purpose, self.tree, self.commit, self.proposals, self.started,
                        self.result, self.makes, self.branch, self.offered, self.trunk_tree, self.repeats_setup);
    }
};

inline constexpr std::string_view offered_refs_prefix = "refs/checks/";

/// Where the commit of an external check's run can be fetched, while the run lasts.
[[nodiscard]] inline std::string offered_ref_of(RunId id) {
    return std::string(offered_refs_prefix) + to_string(id);
}

/// A run that the writer wants made.
struct RunOrder {
    Run run;
    /// What its tree needs beyond the repository. May be null.
    std::shared_ptr<const ObjectSet> objects;
    /// Set for a trial, of which the writer knows nothing. It gets the result, and no evidence is kept.
    std::function<void(RunResult)> on_result;
};

}  // namespace ft
