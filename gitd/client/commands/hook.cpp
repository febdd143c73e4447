#include "gitd/client/capture/capture_hook.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/command_line/failure.hpp"
#include "gitd/os/process.hpp"

namespace ft::client {
namespace {

int hook(const Arguments&) {
    run_capture_hook(own_program());
    return exit_done;
}

}  // namespace

Subcommand hook_command() {
    return {"hook",
            "Record what a tool call read; agents run this",
            {},
            R"(  git ft hook < payload.json    what git ft setup --agent has an agent do after each call

It prints a notice if trunk has changed what the agent read, and exits with 0 whatever it is given.
git-ft-hook does the same, and starts faster.)",
            hook};
}

}  // namespace ft::client
