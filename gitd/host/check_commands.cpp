#include "gitd/host/check_commands.hpp"

#include <fmt/format.h>

#include "gitd/host/writer_queue.hpp"
#include "hooks/checks/job.hpp"
#include "notes/excerpt.hpp"

namespace ft {

namespace {

/// The address becomes a link on a page, and part of a line on a terminal.
bool is_web_address(const std::string& url) {
    constexpr std::size_t url_bytes_max = 500;
    return (url.starts_with("https://") || url.starts_with("http://")) && url.size() <= url_bytes_max &&
           std::ranges::all_of(url, [](char letter) { return letter > ' ' && letter < '\x7f'; });
}

}  // namespace

void report_run_result(Repository& repository, RunId id, RunResult result) {
    repository.writer_queue().post(
        [id, given = std::move(result)](Writer& writer) mutable { writer.on_run_finished(id, std::move(given)); });
}

Result<void> accept_lost_tests(Repository& repository, const std::string& branch, const Oid& commit,
                               const std::string& by) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& own) { return own.certifier.accept_lost_tests(cycle, commit, by); },
        WriterQueue::on(branch));
}

Result<void> test_trunk_again(Repository& repository, const std::string& branch) {
    return repository.writer_queue().commit(
        [](Cycle& /*cycle*/, Branch& own) {
            own.certifier.test_trunk_again();
            return Result<void>{};
        },
        WriterQueue::on(branch));
}

Result<void> quarantine_test(Repository& repository, const std::string& key, const TestRecord::Quarantine& order) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& /*branch*/) { return FlakeStage::quarantine(cycle, key, order); });
}

std::vector<Run> current_runs(Repository& repository, std::vector<Run> runs) {
    const auto is_running = [](const Run& run) { return run.result.status == RunResult::Status::running; };
    repository.writer_queue().ask([&](Writer& writer) {
        for (Run& run : runs) {
            if (is_running(run)) {
                run = repository.ledger().get<Run>(Table::runs, key_of(run.id)).value_or(run);
            }
            if (is_running(run) && !writer.repository().runs.under_way().contains(run.id)) {
                run.result = {RunResult::Status::cancelled, "was cut short, and asked for again"};
            }
        }
    });
    return runs;
}

Result<void> report_external_result(Repository& repository, const Run& run, const ExternalReport& report) {
    constexpr std::size_t log_end_bytes = 4'000;
    const std::string url = is_web_address(report.url) ? mask_secrets(report.url) : "";
    const std::string log = mask_secrets(report.log);
    const std::string reporter = clip(printable(report.reporter), 100);
    const std::string_view how = report.status == RunResult::Status::passed   ? "passed"
                                 : report.status == RunResult::Status::failed ? "failed"
                                                                              : "could not be run";
    RunResult result{
        .status = report.status,
        .summary = fmt::format("{}, as {} reports{}{}", how, reporter, url.empty() ? "" : " at ", url),
        .ms = static_cast<std::uint64_t>(std::max<std::int64_t>(0, (repository.now() - run.started).count())),
        .log_end = to_utf8(log.substr(log.size() - std::min(log.size(), log_end_bytes))),
        .log_digest = to_hex(sha256(log)),
        .runner = reporter,
        .url = url};
    const ScratchDirectory scratch(repository.scratch());
    NewFile(scratch.path() / "log", 0600).write(log);
    auto finished = repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& branch) -> Result<void> {
            if (!branch.finish_run(cycle, run.id, std::move(result))) {
                return fail(ErrorKind::conflict, "the run has ended, or is no longer needed",
                            "report on the runs that are offered now");
            }
            ++repository.counters().runs_by_status.at(static_cast<std::size_t>(report.status));
            return {};
        },
        WriterQueue::on(run.branch));
    if (finished) {
        repository.evidence().put(scratch.path() / "log",
                                  evidence_name(repository.settings().id, run.id, job_file::log));
    }
    return finished;
}

}  // namespace ft
