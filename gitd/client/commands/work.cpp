#include <fmt/core.h>

#include "gitd/client/agents/worker_pool.hpp"
#include "gitd/client/api/resources.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "gitd/web/assets.hpp"

namespace ft::client {
namespace {

std::uint32_t count_option(const Arguments& arguments, const std::string& name, std::uint32_t usual,
                           std::uint32_t most) {
    const std::uint32_t count = number_option(arguments, name, most).value_or(usual);
    if (count == 0) {
        give_up(ErrorKind::invalid, name + " cannot be 0", fmt::format("give a whole number from 1 to {}", most));
    }
    return count;
}

std::vector<AgentCommand> commands_in(const Words& typed) {
    return {typed.begin(), typed.end()};
}

fs::path prompts_folder(const Clone& clone, const Arguments& arguments) {
    return fs::absolute(arguments.value("--prompts").value_or(clone.worktree() / ".fasttrunk/prompts"));
}

int write_prompts(const Clone& clone, const Arguments& arguments) {
    const fs::path folder = prompts_folder(clone, arguments);
    make_directories(folder);
    for (const std::string& name : {prompt_name(Job::agent), prompt_name(Job::planner)}) {
        const bool is_there = fs::exists(folder / name);
        if (!is_there) {
            replace_file(folder / name, embedded_file(name).value());
        }
        tell(fmt::format("{} {}", is_there ? "Kept" : "Wrote", (folder / name).string()));
    }
    return exit_done;
}

std::vector<fs::path> paths_option(const Arguments& arguments, const std::string& name) {
    std::vector<fs::path> paths;
    for (const std::string& path : arguments.all(name)) {
        if (!fs::exists(path)) {
            give_up(ErrorKind::invalid, path + " does not exist", "correct it, or leave it out");
        }
        paths.push_back(fs::absolute(path));
    }
    return paths;
}

SandboxSettings sandbox_for(const Arguments& arguments) {
    using Mode = SandboxSettings::Mode;
    for (const std::string option : {"--sandbox", "--mount", "--writable"}) {
        if (arguments.has("--no-sandbox") && arguments.has(option)) {
            give_up(ErrorKind::invalid, option + " does not go with --no-sandbox", "leave one of them out");
        }
    }
    SandboxSettings sandbox{arguments.has("--no-sandbox") ? Mode::none
                            : arguments.has("--sandbox")  ? Mode::strict
                                                          : Mode::usual,
                            paths_option(arguments, "--mount"), paths_option(arguments, "--writable")};
    for (const char* option : {"--agent", "--planner"}) {
        for (const std::string& typed : arguments.all(option)) {
            const AgentCommand command(typed);
            std::ranges::copy(command.is_ready_made()       ? files_of_program(command.program())
                              : sandbox.mode == Mode::usual ? programs_named_in(typed)
                                                            : std::vector<fs::path>{},
                              std::back_inserter(sandbox.programs));
        }
    }
    return sandbox;
}

WorkContext context_for(const Clone& clone, const Server& server, const Arguments& arguments) {
    WorkContext context{&clone,
                        &server,
                        require_remote(clone, arguments),
                        json_text(server.call("GET", "/api/v1/me"), "user"),
                        sandbox_for(arguments),
                        arguments.all("--env")};
    if (clone.config("remote." + context.remote.name + ".promisor")) {
        give_up(ErrorKind::unsupported, "this is a partial clone, which lacks files that agents need",
                "run this in a full or a shallow clone");
    }
    if (context.sandbox.mode != SandboxSettings::Mode::none) {
        try_confinement(context.sandbox, clone);
    }
    return context;
}

/// A mistyped command would fail at every open intent in turn, and escalate them all.
void check_programs(const std::vector<AgentCommand>& commands, const WorkContext& context) {
    for (const AgentCommand& command : commands) {
        const std::string program = command.program();
        if (program.empty()) {
            continue;
        }
        if (program.contains('/') && !program.starts_with('/')) {
            const std::string path =
                fetch_trunk(*context.clone, context.remote).hex() + ":" + fs::path(program).lexically_normal().string();
            if (context.clone->try_git({"cat-file", "-e", path}).exit_code != 0) {
                give_up(ErrorKind::not_found, program + " is not on trunk, and commands start in a worktree at trunk",
                        "land it first, or give its absolute path");
            }
        } else if (run({{"sh", "-c", "command -v -- " + program}}).exit_code != 0) {
            give_up(ErrorKind::not_found, program + (program.contains('/') ? " does not exist" : " is not on PATH"),
                    command.is_ready_made() ? "install it and sign in, or give another command"
                                            : "install it, or correct the command");
        }
    }
}

int run_agents(const Arguments& arguments) {
    const Clone clone;
    if (arguments.has("--write-prompts")) {
        return write_prompts(clone, arguments);
    }
    WorkSettings settings{.agents = commands_in(arguments.all("--agent")),
                          .planners = commands_in(arguments.all("--planner")),
                          .prompts = prompts_folder(clone, arguments),
                          .tries = count_option(arguments, "--tries", 3, 10),
                          .timeout = std::chrono::seconds(count_option(arguments, "--timeout", 1'800, 86'400))};
    const std::size_t size = count_option(arguments, "--agents", 1, 256);
    if (settings.agents.empty() && settings.planners.empty()) {
        give_up(ErrorKind::invalid, "there is no command to run", "give one with --agent, as in --agent @claude");
    }
    if (arguments.has("--prompts") && !fs::is_directory(settings.prompts)) {
        give_up(ErrorKind::not_found, settings.prompts.string() + " is not a directory",
                "make it with --write-prompts");
    }
    if (settings.planners.empty() && settings.agents.back().is_ready_made()) {
        settings.planners.push_back(settings.agents.back());
    }
    const Server server(clone, arguments);
    settings.context = context_for(clone, server, arguments);
    check_programs(settings.agents, settings.context);
    check_programs(settings.planners, settings.context);
    tell(fmt::format("Working on {} with up to {}{}.", server.repository(), counted(size, "agent"),
                     settings.planners.empty() ? ", and leaving requests unplanned for want of --planner" : ""));
    const auto [done, waiting, escalated, released] = WorkerPool(settings, size, arguments.has("--until-idle")).run();
    arguments.json() ? say_json(Json::object(
                           {{"done", done}, {"waiting", waiting}, {"escalated", escalated}, {"released", released}}))
                     : say(fmt::format("{} done, {} left to a review or a contest, {} escalated, {} released.", done,
                                       waiting, escalated, released));
    return exit_done;
}

}  // namespace

Subcommand work_command() {
    constexpr auto repeated = Parameter::Count::repeated;
    return {
        "work",
        "Run agents on the open intents, each in a worktree of its own",
        {{"--agents", "N", "How many run at once; default 1"},
         {"--agent", "CMD", "Edits files for the intent on its input. Repeat it for a stronger one after a failure",
          repeated},
         {"--planner", "CMD", "Prints the tasks for a request; default the last --agent, if that is ready-made",
          repeated},
         {"--until-idle", "", "Exit once nothing is running and nothing can be taken"},
         {"--tries", "N", "Failed attempts before an intent is escalated; default 3"},
         {"--timeout", "SECONDS", "The longest that a command may run; default 1800"},
         {"--sandbox", "", "Show commands only their worktree and the system's programs, and not your home"},
         {"--no-sandbox", "", "Run commands as you. They can then read your token, and approve their own work"},
         {"--mount", "PATH", "Let commands read this too", repeated},
         {"--writable", "PATH", "Let commands read and change this", repeated},
         {"--env", "NAME", "Pass this variable on, though it looks like a credential of yours", repeated},
         {"--prompts", "DIR", "Where agent.md and planner.md replace the built-in ones; default .fasttrunk/prompts"},
         {"--write-prompts", "", "Write the built-in prompts there, for you to edit, and exit"},
         remote_parameter(),
         trunk_parameter()},
        R"(  git ft work --agents 4 --agent @claude:haiku --agent @claude:opus
  git ft work --agent @codex --until-idle
  git ft work --agent ./my-agent --planner ./my-planner --sandbox

A command runs through sh -c in a fresh worktree at trunk, so a relative path starts there.
It cannot see your git credentials or a server's data, and what it writes outside that worktree is discarded.
Ctrl-C ends the agents and releases their leases. Edits that have not landed are kept under refs/kept.)",
        run_agents};
}

}  // namespace ft::client
