#include "gitd/cli/commands.hpp"
#include "gitd/cli/terminal.hpp"
#include "gitd/command_line/program.hpp"
#include "gitd/parsers/parser_process.hpp"
#include "gitd/upstream/remote_call.hpp"

// The settings of jemalloc. By default threads have several arenas, and each keeps what it has freed.
extern "C" const char* const malloc_conf = "narenas:1";

namespace {

constexpr const char* examples = R"(Examples:
  gitd demo                      watch scripted agents at work on a demo repository
  gitd serve                     serve on 127.0.0.1, with the default data directory
  gitd repo create web           then push its history to trunk, as an admin
  gitd user add agent-1          prints the new user's token
  gitd backup /backups/monday    while the server runs

Run gitd COMMAND -h for a command's options and examples.)";

constexpr const char* usage_hint = "-h shows what it takes";
constexpr const char* fault_hint = "remove that cause, and run the command again";

int run_as_remote_call() try { return ft::make_remote_call(); } catch (const std::exception& fault) {
    ft::cli::report_error({ft::ErrorKind::internal, fault.what(), fault_hint}, false);
    return ft::exit_unable;
}

}  // namespace

int main(int argc, char** argv) {
    using namespace ft::cli;
    if (argc == 2 && argv[1] == ft::remote_call_argument) {
        return run_as_remote_call();
    }
    if (argc == 2 && argv[1] == ft::parser_argument) {
        return ft::serve_as_parser();
    }
    const ft::Program program{.name = "gitd",
                              .typed = "gitd",
                              .summary = "FastTrunk's git server, and the commands that look after it",
                              .examples = examples,
                              .commands = {serve_command(), demo_command(), runner_command(), backup_command(),
                                           restore_command(), check_command(), user_commands(), token_commands(),
                                           repo_commands(), key_commands(), cluster_commands()},
                              .shared = {{"--data", "DIR", "The data directory; default $XDG_DATA_HOME/fasttrunk"}},
                              .last_option_wins = true,
                              .lists_missing_commands = true,
                              .program_usage_hint = usage_hint,
                              .command_usage_hint = usage_hint,
                              .fault_hint = fault_hint,
                              .report_error = report_error};
    return ft::run_program(program, {argv, argv + argc});
}
