#include <fmt/format.h>

#include "gitd/api/call.hpp"
#include "gitd/checks/dispatcher.hpp"
#include "gitd/host/check_commands.hpp"
#include "gitd/os/log.hpp"
#include "hooks/checks/archive.hpp"
#include "hooks/checks/job.hpp"
#include "lanes/checks/runs.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

Json run_json(const Run& run) {
    const RunResult& result = run.result;
    Json object{{"id", to_string(run.id)},
                {"check", run.check.name},
                {"purpose", Run::purpose_names.at(static_cast<std::size_t>(run.purpose))},
                {"status", name_of(result.status)},
                {"summary", result.summary.empty() ? "is waiting or running" : result.summary},
                {"tree", to_json(run.tree)},
                {"commit", to_json(run.commit)},
                {"proposals", json_list(run.proposals, [](ProposalId id) { return to_string(id); })},
                {"started", to_json(run.started)},
                {"ms", result.ms},
                {"tests", nullptr},
                {"failing", result.failing},
                {"files", Json::array()},
                {"runner", text_or_null(result.runner)}};
    if (!run.branch.empty()) {
        object["branch"] = run.branch;
    }
    if (run.offered) {
        object.update({{"external", run.check.external},
                       {"ref", offered_ref_of(run.id)},
                       {"offered", to_json(run.offered)},
                       {"url", text_or_null(result.url)}});
    }
    if (const auto& tests = result.tests) {
        object["tests"] = {{"ran", tests->ran}, {"failed", tests->failed}, {"skipped", tests->skipped}};
    }
    for (const KeptFile& file : result.files) {
        object["files"].push_back({{"name", to_utf8(file.name)}, {"bytes", file.bytes}});
    }
    return object;
}

Run find_run(const Call& call, const Repository& repository) {
    return or_not_found(repository.ledger().get<Run>(Table::runs, key_of(RunId{call.id_in_path()})),
                        "there is no such run", "runs are forgotten after two weeks; git ft checks lists the latest");
}

ApiAnswer list_runs(const Call& call, Repository& repository) {
    const auto cursor = call.cursor();
    const std::size_t size = call.page_size();
    std::vector<Run> runs;
    repository.ledger().scan(Table::runs, cursor ? key_of(RunId{*cursor}) + '\0' : "",
                             [&](std::string_view /*key*/, std::string_view value) {
                                 runs.push_back(codec::decode<Run>(value));
                                 return runs.size() <= size;
                             });
    const Json next = runs.size() > size ? Json(to_string(runs[size - 1].id)) : Json();
    runs.resize(std::min(runs.size(), size));
    return answer({{"items", json_list(current_runs(repository, std::move(runs)), run_json)}, {"next", next}});
}

ApiAnswer show_run(const Call& call, Repository& repository) {
    return answer(run_json(current_runs(repository, {find_run(call, repository)}).front()));
}

[[noreturn]] void no_evidence(const Run& run) {
    const bool is_running = run.result.status == RunResult::Status::running;
    throw CallFailed{
        {ErrorKind::not_found,
         is_running ? "the run has not ended" : "the run left no such evidence, or it is no longer kept on this server",
         is_running ? "ask again when it has" : "git ft checks show lists what it left"}};
}

ApiAnswer show_log(const Call& call, Repository& repository) {
    const Run run = find_run(call, repository);
    auto log = read_file(repository.evidence().path_of(evidence_name(repository.settings().id, run.id, job_file::log)));
    // Runs are the leader's, and a follower asks it for what it lacks.
    if (!log && call.query("partial") == "true" && run.result.status == RunResult::Status::running &&
        call.catalog.database().leads()) {
        log = call.services.checks->log_so_far(repository, run.id);
    }
    if (!log) {
        no_evidence(run);
    }
    return {.body = std::move(*log), .content_type = "text/plain; charset=utf-8"};
}

/// A check wrote the file, so a browser must save it and never show it.
ApiAnswer show_file(const Call& call, Repository& repository) {
    const Run run = find_run(call, repository);
    std::optional<std::string> found;
    read_archive(repository.evidence().path_of(evidence_name(repository.settings().id, run.id, job_file::kept)),
                 repository.limits().check_files_bytes_max, [&](const std::string& stored, std::string content) {
                     if (to_utf8(cut(stored, '/').second) == call.query("name")) {
                         found = std::move(content);
                     }
                     return !found;
                 });
    if (!found) {
        no_evidence(run);
    }
    return {.body = std::move(*found), .content_type = "application/octet-stream"};
}

void check_reporter(const Run& run, const Caller& caller) {
    if (!run.offered) {
        throw CallFailed{
            {ErrorKind::conflict, "the server runs that check itself", "report only on runs that have \"external\""}};
    }
    const std::string& named = run.check.reporter.empty() ? run.check.external : run.check.reporter;
    if (!equal_ignoring_case(caller.runner.empty() ? caller.pusher.user : caller.runner, named)) {
        throw CallFailed{{ErrorKind::forbidden, fmt::format("only the user {} reports this check", named),
                          "call with that user's token, or name another as the check's reporter in the policy"}};
    }
}

RunResult::Status reported_status(const std::string& name) {
    using enum RunResult::Status;
    // The second word of each pair is the one that hosts use for a commit's status.
    static const std::map<std::string, RunResult::Status> statuses{
        {"passed", passed},   {"success", passed},  {"failed", failed}, {"failure", failed},
        {"running", running}, {"pending", running}, {"error", error}};
    const auto found = statuses.find(name);
    if (found == statuses.end()) {
        invalid("that is not a status", "give passed or failed; or error if the check could not be run");
    }
    return found->second;
}

ApiAnswer take_result(const Call& call, Repository& repository) {
    const Body body = call.body({"status", "url", "log", "commit"});
    const Run run = find_run(call, repository);
    check_reporter(run, call.caller());
    if (body.text("commit").value_or(run.offered.hex()) != run.offered.hex()) {
        throw CallFailed{
            {ErrorKind::conflict, "that run is of the commit " + run.offered.hex(), "test that one, and report again"}};
    }
    const RunResult::Status status = reported_status(body.required_text("status"));
    // A report may be sent again, since its answer may have been lost.
    if (status != RunResult::Status::running && status != run.result.status) {
        or_fail(report_external_result(repository, run,
                                       {status, call.caller().runner.empty() ? call.user() : call.caller().runner,
                                        body.text("url").value_or(""), body.text("log").value_or("")}));
    }
    return show_run(call, repository);
}

ApiAnswer show_check_status(const Call& call, Repository& repository) {
    return answer(to_json(request_status(repository, call.ledger().head.branch).get().checks));
}

ApiAnswer accept_loss(const Call& call, Repository& repository) {
    const auto typed = call.body({"commit"}).text("commit");
    const auto commit = typed ? Oid::from_hex(*typed) : Oid{};
    if (!commit) {
        invalid("\"commit\" must be a full commit id", "give the status's \"tested\", or leave it out");
    }
    or_fail(accept_lost_tests(repository, call.ledger().head.branch, *commit, call.user()));
    log_info("a loss of tests was accepted", {{"repository", call.parts[0]}, {"by", call.user()}});
    return show_check_status(call, repository);
}

ApiAnswer test_again(const Call& call, Repository& repository) {
    or_fail(test_trunk_again(repository, call.ledger().head.branch));
    return show_check_status(call, repository);
}

ApiAnswer trial_answer(const Call& call, const Repository& repository, RunId id) {
    const Run run = or_not_found(call.services.checks->trials().find(repository.settings().name, id),
                                 "there is no such trial", "the server forgets them when it stops; start another");
    const CheckSettings settings = call.services.checks->settings();
    Json shown = run_json(run);
    shown.update({{"purpose", "trial"},
                  {"log", run.result.log_end},
                  {"inSetup", run.result.in_setup},
                  {"setupNetwork", settings.setup_network},
                  {"local", settings.local}});
    return answer(shown);
}

ApiAnswer show_trial(const Call& call, Repository& repository) {
    return trial_answer(call, repository, RunId{call.id_in_path()});
}

ApiAnswer start_trial(const Call& call, Repository& repository) {
    const Body body = call.body({"run", "setup", "setupFiles", "reports", "timeout"});
    const Check check{.name = "trial",
                      .run = body.required_text("run"),
                      .timeout_seconds = body.count("timeout", UINT32_MAX, 0).value_or(Check{}.timeout_seconds),
                      .setup = body.text("setup").value_or(""),
                      .setup_files = body.texts("setupFiles").value_or(std::vector<std::string>{}),
                      .reports = body.texts("reports").value_or(std::vector<std::string>{})};
    if (!repository.head().tip) {
        throw CallFailed{{ErrorKind::conflict, "trunk is empty", "push the project's history first"}};
    }
    ApiAnswer started =
        trial_answer(call, repository, or_fail(call.services.checks->try_check(repository.shared_from_this(), check)));
    started.status = 201;
    return started;
}

}  // namespace

Json to_json(const CheckStatus& checks) {
    return {{"certified", to_json(checks.certified)},
            {"health", checks.health},
            {"tested", to_json(checks.tested)},
            {"testing", to_json(checks.testing)},
            {"failedRun", id_or_null(checks.failed_run)},
            {"bisecting", checks.bisecting ? Json(*checks.bisecting) : Json()},
            {"firstBad", to_json(checks.first_bad)},
            {"culprits", json_list(checks.culprits, &Oid::hex)},
            {"repair", id_or_null(checks.repair)},
            {"braked", checks.braked},
            {"lostTests", text_or_null(checks.lost_tests)},
            {"checkProblem", text_or_null(checks.problem)}};
}

std::vector<Route> check_routes() {
    return {
        {"GET", "repos/*/runs", permit::not_public("runs"), Need::leader_read, list_runs},
        {"GET", "repos/*/runs/*", permit::not_public("runs"), Need::leader_read, show_run},
        {"GET", "repos/*/runs/*/log", permit::not_public("runs"), Need::kept_file, show_log},
        {"GET", "repos/*/runs/*/file", permit::not_public("runs"), Need::kept_file, show_file},
        {"POST", "repos/*/runs/*/result", permit::not_public("runs"), Need::leader_write, take_result},
        {"POST", "repos/*/trials", permit::in_repository(Role::admin), Need::leader_write, start_trial},
        {"GET", "repos/*/trials/*", permit::in_repository(Role::admin), Need::leader_read, show_trial},
        {"POST", "repos/*/checks/accept", permit::in_repository(Role::admin), Need::leader_write, accept_loss},
        {"POST", "repos/*/checks/again", permit::in_repository(Role::member), Need::leader_write, test_again},
    };
}

}  // namespace ft
