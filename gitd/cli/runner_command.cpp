#include <fmt/core.h>

#include "ft/text.hpp"
#include "ft/variable_name.hpp"
#include "gitd/cli/commands.hpp"
#include "gitd/cli/runner.hpp"

namespace ft::cli {
namespace {

constexpr unsigned jobs_max = 256;

fs::path default_cache() {
    const char* cache = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    return (cache != nullptr && *cache == '/' ? fs::path(cache) : fs::path(home != nullptr ? home : ".") / ".cache") /
           "fasttrunk-runner";
}

int run_runner(const Arguments& arguments) {
    const fs::path token_file = arguments.value("--token-file").value();
    const auto jobs = parse_number<unsigned>(arguments.value("--jobs").value_or("1"));
    RunnerConfig config{
        .server = arguments.value("--server").value(),
        .token = std::string(trim(fs::is_regular_file(token_file) ? read_file(token_file).value_or("") : "")),
        .authorities = arguments.value("--ca-file").value_or(""),
        .directory = fs::absolute(arguments.value("--cache").value_or(default_cache())),
        .jobs = jobs.value_or(0)};
    if (!config.server.starts_with("http://") && !config.server.starts_with("https://")) {
        give_up(ErrorKind::invalid, "--server: that is not an http or https address", "write it as https://HOST:PORT");
    }
    if (config.token.empty()) {
        give_up(ErrorKind::invalid, fmt::format("--token-file: there is no token in {}", token_file.string()),
                "on the server, make one with: gitd token runner NAME");
    }
    if (config.jobs == 0 || config.jobs > jobs_max) {
        give_up(ErrorKind::invalid, fmt::format("--jobs: give a whole number from 1 to {}", jobs_max),
                "or leave it out, for one run at a time");
    }
    if (fs::exists(config.directory / "format")) {
        give_up(ErrorKind::invalid, "--cache: that is a server's data directory",
                "give the runner a directory of its own");
    }
    config.sandbox.path = arguments.value("--path").value_or(config.sandbox.path);
    config.sandbox.hidden = {config.directory, fs::absolute(token_file)};
    std::ranges::transform(arguments.all("--mount"), std::back_inserter(config.sandbox.mounts),
                           [](const fs::path& mount) { return fs::absolute(mount); });
    config.sandbox.variables = arguments.all("--env");
    for (const std::string& variable : config.sandbox.variables) {
        if (!variable.contains('=') || !is_variable_name(cut(variable, '=').first)) {
            give_up(ErrorKind::invalid, "--env: that is not NAME=VALUE", "write it as --env RUSTUP_HOME=/opt/rustup");
        }
    }
    or_give_up(serve_as_runner(config));
    return exit_done;
}

}  // namespace

Subcommand runner_command() {
    return {"runner",
            "Run a server's checks on this machine, until SIGTERM",
            {{"--server", "URL", "The server's HTTP address", Parameter::Count::required},
             {"--token-file", "FILE", "Holds the token from gitd token runner", Parameter::Count::required},
             {"--jobs", "N", "Runs at once; default 1"},
             {"--cache", "DIR", "For set-ups and scratch files; default $XDG_CACHE_HOME/fasttrunk-runner"},
             {"--mount", "DIR", "Let checks read this too; may be repeated", Parameter::Count::repeated},
             {"--path", "DIRS", "The PATH of checks"},
             {"--env", "NAME=VALUE", "Set this variable for checks; may be repeated", Parameter::Count::repeated},
             {"--ca-file", "FILE", "Trust these certificates, and not the system's"}},
            "  gitd runner --server https://ft.example.com --token-file runner.token --jobs 4",
            run_runner};
}

}  // namespace ft::cli
