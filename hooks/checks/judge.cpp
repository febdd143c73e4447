#include "hooks/checks/judge.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include "ft/codec.hpp"
#include "hooks/checks/app_protocol.hpp"
#include "hooks/checks/archive.hpp"
#include "hooks/checks/colours.hpp"
#include "hooks/checks/reports.hpp"
#include "hooks/scan/pattern.hpp"
#include "notes/git/hash.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using RunStatus = RunResult::Status;
using Ending = Execution::Ending;

constexpr std::size_t log_end_lines_max = 40;
constexpr std::size_t log_line_bytes_max = 200;
constexpr std::size_t listed_files_max = 200;
// The sandbox puts this before the name of a report, and another word before those of other files.
constexpr std::string_view report_prefix = "report/";
// A shell gives 128 plus the signal.
constexpr int signal_base = 128;
constexpr int signal_max = 64;

std::string end_of(std::string_view log) {
    constexpr std::size_t looked_at_bytes = 65'536;
    const std::vector<std::string_view> lines =
        split(log.substr(log.size() - std::min(log.size(), looked_at_bytes)), '\n');
    std::string end;
    for (std::size_t at = lines.size() - std::min(lines.size(), log_end_lines_max); at < lines.size(); ++at) {
        const std::string_view line = lines[at].substr(0, lines[at].find_last_not_of('\r') + 1);
        end.append(clip(printable(without_colours(line)), log_line_bytes_max)) += '\n';
    }
    return end;
}

std::pair<RunStatus, std::string> how_it_ended(const Job& job, const Execution& execution) {
    switch (execution.ending) {
        case Ending::exited:
            if (execution.exit_code > signal_base && execution.exit_code <= signal_base + signal_max) {
                return {RunStatus::crashed, fmt::format("was ended by signal {}", execution.exit_code - signal_base)};
            }
            return {RunStatus::failed, fmt::format("failed with exit code {}", execution.exit_code)};
        case Ending::timed_out:
            return {RunStatus::timed_out, fmt::format("timed out after {} s", job.check.timeout_seconds)};
        case Ending::out_of_memory:
            return {RunStatus::crashed,
                    fmt::format("took more than {} bytes of memory (check_memory_bytes_max)", job.memory_bytes_max)};
        case Ending::too_much_log:
            return {RunStatus::crashed,
                    fmt::format("printed more than {} bytes (check_log_bytes_max)", job.log_bytes_max)};
        case Ending::too_much_kept:
            return {RunStatus::crashed,
                    "left more files than can be kept (check_files_bytes_max, check_disk_bytes_max)"};
        default:
            return {RunStatus::error, "could not be run: " + clip(printable(execution.problem), 1'000)};
    }
}

std::pair<RunStatus, std::string> verdict_on(const Job& job, const Execution& execution,
                                             const std::optional<TestReport>& report) {
    if (execution.ending == Ending::exited && report && report->counts.failed > 0) {
        return {RunStatus::failed, fmt::format("failed {} of {} tests: {}{}", report->counts.failed, report->counts.ran,
                                               report->failing.front(), report->counts.failed > 1 ? ", ..." : "")};
    }
    if (!execution.succeeded() || execution.in_setup) {
        auto [status, summary] = how_it_ended(job, execution);
        const char* offline = job.setup_network ? "" : ", which has no network unless the server allows it";
        return {status,
                execution.in_setup && status != RunStatus::error ? summary + " in its set-up" + offline : summary};
    }
    if (!report) {
        return job.check.reports.empty() ? std::pair(RunStatus::passed, "passed")
                                         : std::pair(RunStatus::no_tests, "wrote no report");
    }
    if (!report->flaw.empty()) {
        return {RunStatus::failed, "has no result to go by: " + report->flaw};
    }
    if (report->counts.ran == 0) {
        return {RunStatus::no_tests, report->counts.skipped > 0 ? "skipped all its tests" : "ran no tests"};
    }
    return {RunStatus::passed, fmt::format("passed {} test{}", report->counts.ran, report->counts.ran == 1 ? "" : "s")};
}

/// The app's own output is in the log too, so the helper's line only words what its exit code says.
void take_helpers_words(RunResult& result, const Execution& execution, std::string_view log) {
    const std::size_t start = log.rfind(fmt::format("\n{}", app_protocol::result_prefix));
    if (start != std::string_view::npos && execution.ending == Ending::exited && execution.exit_code <= signal_base) {
        result.summary =
            clip(printable(cut(log.substr(start + 1 + app_protocol::result_prefix.size()), '\n').first), 400);
        result.status = execution.exit_code == app_protocol::exit_without_browser ? RunStatus::error : result.status;
    }
}

/// The shell has chosen the files, so this may be lenient about slashes.
bool is_named_by(std::string pattern, const std::string& report) {
    static const Pattern ends("^/|/$");
    static const Pattern any_depth(R"(\*\*/)");
    pattern = any_depth.replaced(ends.replaced(pattern, ""), "*");
    return fnmatch(pattern.c_str(), report.c_str(), FNM_LEADING_DIR) == 0;
}

}  // namespace

RunResult judge(const Job& job, const Execution& execution, std::string_view log, const std::string& kept_path) {
    RunResult result{
        .ms = execution.ms, .log_end = end_of(log), .log_digest = to_hex(sha256(log)), .in_setup = execution.in_setup};
    std::vector<std::string> unwritten = job.check.reports;
    std::optional<TestReport> report;
    read_archive(kept_path, job.kept_bytes_max, [&](const std::string& stored, const std::string& content) {
        const std::string name(cut(stored, '/').second);
        if (stored.starts_with(report_prefix)) {
            (report ? *report : report.emplace()).add(name, content);
            std::erase_if(unwritten, [&](const std::string& pattern) { return is_named_by(pattern, name); });
        }
        if (result.files.size() < listed_files_max && std::ranges::count(result.files, name, &KeptFile::name) == 0) {
            result.files.push_back({name, content.size()});
        }
        return true;
    });
    if (job.check.reports.empty() && job.check.serve.empty() && !job.is_generator() && !execution.in_setup &&
        has_tap_plan(log)) {
        report.emplace().add_log(log);
    }
    std::tie(result.status, result.summary) = verdict_on(job, execution, report);
    if (!job.check.serve.empty() && !execution.in_setup) {
        take_helpers_words(result, execution, log);
    }
    if (result.passed() && !unwritten.empty()) {
        result.status = RunStatus::no_tests;
        result.summary = "wrote no report for " + clip(printable(unwritten.front()), log_line_bytes_max);
    }
    if (result.status == RunStatus::no_tests && job.check.is_selective) {
        result.status = RunStatus::passed;
        result.summary = "passed, with no test that the change reaches";
    }
    if (report) {
        result.is_report_whole = result.status == RunStatus::failed && execution.ending == Ending::exited &&
                                 execution.exit_code <= signal_base && report->flaw.empty() && unwritten.empty();
        result.tests = report->counts;
        result.failing = std::move(report->failing);
        std::ranges::stable_sort(report->tests, {}, &NamedTest::id);
        result.test_list_key = sha256(codec::encode(report->tests));
        result.test_list = std::make_shared<const TestList>(std::move(report->tests));
    }
    return result;
}

}  // namespace ft
