#include <thread>

#include <fmt/core.h>

#include "gitd/client/api/last_shown.hpp"
#include "gitd/client/api/resources.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "hooks/checks/colours.hpp"
#include "hooks/http_client/percent.hpp"
#include "hooks/scan/file_edits.hpp"

namespace ft::client {
namespace {

constexpr std::chrono::milliseconds follow_pause{500};

std::string run_path(const Server& server, const Arguments& arguments) {
    return server.in_repository("/runs/" + checked_id(arguments.value("RUN").value(), "a run"));
}

void say_run(const Json& run) {
    const std::string subject = json_has(run, "commit") ? json_text(run, "commit").substr(0, 7)
                                                        : counted(json_items(run, "proposals").size(), "change");
    const double seconds = static_cast<double>(parse_number<std::uint64_t>(json_text(run, "ms")).value_or(0)) / 1000;
    say(fmt::format("{:>5}  {:<8} {:<11} {:>6.1f} s  {} {}{}", json_text(run, "id"), json_text(run, "purpose"), subject,
                    seconds, json_text(run, "check"), json_text(run, "summary"),
                    json_has(run, "branch") ? ", on " + json_text(run, "branch") : ""));
}

int list_runs(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    Json status = server.call("GET", server.in_repository("/status" + branch_query(arguments)));
    LastShown(clone, server, "lost-tests")
        .remember(json_has(status, "lostTests") ? json_member(status, "tested") : Json());
    const Json runs =
        json_member(server.call("GET", server.in_repository(fmt::format(
                                           "/runs?limit={}", number_option(arguments, "--count", 1000).value_or(10)))),
                    "items");
    if (arguments.json()) {
        status["runs"] = runs;
        say_json(status);
        return exit_done;
    }
    say_certification(status);
    for (const Json& run : json_items(runs)) {
        if (!arguments.has("--branch") || json_text(run, "branch") == arguments.value("--branch")) {
            say_run(run);
        }
    }
    if (json_items(runs).empty()) {
        say("No check has run. Add a [[check]] to .fasttrunk/policy.toml.");
    }
    return exit_done;
}

int show_run(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const Json run = server.call("GET", run_path(server, arguments));
    if (arguments.json()) {
        say_json(run);
        return exit_done;
    }
    say_run(run);
    say(fmt::format("  tree     {}, at {}{}", json_text(run, "tree"), json_text(run, "started"),
                    json_has(run, "runner") ? ", on " + json_text(run, "runner") : ""));
    if (json_has(run, "external")) {
        say(fmt::format("  offered  {} at {}, for the status {}", json_text(run, "offered"), json_text(run, "ref"),
                        json_text(run, "external")));
    }
    if (json_has(run, "url")) {
        say("  details  " + json_text(run, "url"));
    }
    if (const Json& tests = json_member(run, "tests"); !tests.is_null()) {
        say(fmt::format("  tests    {} ran, {} failed, {} skipped", json_text(tests, "ran"), json_text(tests, "failed"),
                        json_text(tests, "skipped")));
    }
    std::ranges::for_each(json_items(run, "failing"), [](const Json& test) { say("  failing  " + json_text(test)); });
    for (const Json& file : json_items(run, "files")) {
        say(fmt::format("  file     {} ({} bytes)", json_text(file, "name"), json_text(file, "bytes")));
    }
    return exit_done;
}

int show_log(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const std::string path = run_path(server, arguments);
    for (std::size_t said = 0;; std::this_thread::sleep_for(follow_pause)) {
        const bool is_running = json_text(server.call("GET", path), "status") == "running";
        const std::string log = server.fetch_bytes(path + "/log?partial=true");
        const std::string plain = without_colours(log);
        const std::vector<std::string_view> lines = split(plain, '\n');
        for (; !arguments.json() && said < lines.size(); ++said) {
            say(without_line_ending(lines[said]));
        }
        std::ignore = std::fflush(stdout);
        if (!is_running || !arguments.has("--follow")) {
            if (arguments.json()) {
                say_json(Json::object({{"log", log}}));
            } else if (is_running) {
                tell("The run has not ended. --follow prints the rest as it comes.");
            }
            return exit_done;
        }
    }
}

int get_file(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const std::string name = arguments.value("NAME").value();
    const fs::path file = arguments.value("--output").value_or(fs::path(name).filename());
    if (!arguments.has("--output") && fs::exists(file)) {
        give_up(ErrorKind::conflict, file.string() + " is already here", "name another place with --output");
    }
    replace_file(fs::absolute(file),
                 server.fetch_bytes(run_path(server, arguments) + "/file?name=" + percent_encoded(name)));
    arguments.json() ? say_json(Json::object({{"file", file.string()}})) : say("Wrote " + file.string());
    return exit_done;
}

int accept_lost_tests(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const LastShown shown(clone, server, "lost-tests");
    const Json certification = shown.decide(server.in_repository("/checks/accept" + branch_query(arguments)),
                                            Json::object({{"commit", shown.value()}}), "git ft checks");
    arguments.json() ? say_json(certification) : say_certification(certification);
    return exit_done;
}

int test_again(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const Json certification = server.call("POST", server.in_repository("/checks/again" + branch_query(arguments)));
    arguments.json() ? say_json(certification) : say_certification(certification);
    return exit_done;
}

void say_test(const Json& test) {
    const auto count_of = [&](const char* field) {
        return parse_number<std::size_t>(json_text(test, field)).value_or(0);
    };
    say(fmt::format("{}  {}: {}", json_text(test, "id"), json_text(test, "check"), json_text(test, "name")));
    say(fmt::format("  {} in {}, the last in run {}{}", counted(count_of("flakes"), "flake"),
                    counted(count_of("failures"), "failure"), json_text(test, "lastFailure"),
                    json_has(test, "intent") ? "; intent " + json_text(test, "intent") : ""));
    if (const Json& quarantine = json_member(test, "quarantine"); !quarantine.is_null()) {
        say(fmt::format("  in quarantine until {}, by {}: {}", json_text(quarantine, "until"),
                        json_text(quarantine, "by"), json_text(quarantine, "reason")));
    }
}

int list_tests(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const auto tests =
        server.list(server.in_repository(arguments.has("--all") ? "/tests?all=true" : "/tests?all=false"));
    if (arguments.json()) {
        say_json(Json::object({{"items", tests}}));
    } else if (tests.empty()) {
        say(arguments.has("--all") ? "No test has failed." : "No test is known to be flaky.");
    } else {
        std::ranges::for_each(tests, say_test);
    }
    return exit_done;
}

int quarantine_test(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const std::string path =
        server.in_repository("/tests/" + percent_encoded(arguments.value("TEST").value()) + "/quarantine");
    const Json body = Json::object(
        {{"days", number_option(arguments, "--days", 30)}, {"reason", arguments.value("--reason").value_or("")}});
    const Json test = arguments.has("--end") ? server.call("DELETE", path) : server.call("PUT", path, body);
    arguments.json() ? say_json(test) : say_test(test);
    return exit_done;
}

}  // namespace

Subcommand checks_command() {
    const Parameter run{"RUN", "", "The run's number", Parameter::Count::required};
    return {"checks",
            "Show whether trunk is green, and the checks' runs, logs and files",
            {{"--count", "N", "Runs to list; default 10"}, branch_parameter(), remote_parameter()},
            "  git ft checks\n  git ft checks log 12\n  git ft checks get 12 shots/home.png",
            list_runs,
            {{"show", "Show a run's tests and files", {run, remote_parameter()}, "  git ft checks show 12", show_run},
             {"log",
              "Print a run's log",
              {run, {"--follow", "", "Go on until the run ends"}, remote_parameter()},
              "  git ft checks log 12",
              show_log},
             {"get",
              "Save a file that a run has kept",
              {run,
               {"NAME", "", "As git ft checks show lists it", Parameter::Count::required},
               {"--output", "FILE", "Where to; default its name, here"},
               remote_parameter()},
              "  git ft checks get 12 shots/home.png",
              get_file},
             {"tests",
              "List the flaky tests",
              {{"--all", "", "Every test that has failed"}, remote_parameter()},
              "  git ft checks tests",
              list_tests},
             {"quarantine",
              "Let runs pass for a time though this test fails",
              {{"TEST", "", "Its id, as git ft checks tests lists it", Parameter::Count::required},
               {"--reason", "TEXT", "Why"},
               {"--days", "N", "For how long; default 7, at most 30"},
               {"--end", "", "End its quarantine now"},
               remote_parameter()},
              "  git ft checks quarantine 3f9a1c07be52 --reason \"It needs the clock fixed\"",
              quarantine_test},
             {"accept",
              "Certify a passing trunk though it has fewer tests",
              {branch_parameter(), remote_parameter()},
              "  git ft checks accept",
              accept_lost_tests},
             {"again",
              "Run what has not passed on trunk once more",
              {branch_parameter(), remote_parameter()},
              "  git ft checks again",
              test_again}}};
}

}  // namespace ft::client
