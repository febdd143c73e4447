#include "gitd/client/commands/commands.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/program.hpp"
#include "gitd/parsers/parser_process.hpp"

namespace {

constexpr const char* examples = R"(Examples:
  git ft setup                     once in each clone
  git ft take                      lease the best open intent
  git ft propose --read src/a.ts   land your commits, unless src/a.ts has changed
  git ft sync                      move onto the new trunk

Run git ft COMMAND -h for a command's options and examples.)";

}  // namespace

int main(int argc, char** argv) {
    using namespace ft::client;
    if (argc == 2 && argv[1] == ft::parser_argument) {
        return ft::serve_as_parser();
    }
    const ft::Program program{
        .name = "git-ft",
        .typed = "git ft",
        .summary = "FastTrunk's client: take work, propose changes, follow trunk, and check who landed what",
        .examples = examples,
        .commands = {setup_command(),    propose_command(),      sync_command(),    reads_command(),
                     status_command(),   intent_command(),       take_command(),    watch_command(),
                     verify_command(),   why_command(),          init_command(),    doctor_command(),
                     check_command(),    checks_command(),       review_command(),  revert_command(),
                     backport_command(), branches_command(),     restore_command(), pause_command(),
                     resume_command(),   request_command(),      work_command(),    budget_command(),
                     release_command(),  preview_command(),      mcp_command(),     hook_command(),
                     follow_command(),   remote_helper_command()},
        .program_usage_hint = "-h lists the commands",
        .command_usage_hint = "-h lists its options, with examples",
        .report_error = report_error};
    std::vector<const char*> words(argv, argv + argc);
    if (argc > 0 && std::string_view(argv[0]).ends_with("git-remote-fasttrunk")) {
        words.insert(words.begin() + 1, {"remote-helper", "--"});
    }
    return ft::run_program(program, words);
}
