#include "gitd/client/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "gitd/client/failure.hpp"
#include "gitd/client/manual.hpp"

namespace ft::client {
namespace {

constexpr const char* overview_footer = R"(Examples:
  git ft setup                     once in each clone
  git ft take                      lease the best open intent
  git ft propose --read src/a.ts   land your commits, unless src/a.ts has changed
  git ft sync                      move onto the new trunk

Run git ft COMMAND -h for a command's options and examples.)";

using Declared = std::map<std::string, const CLI::Option*>;

const CLI::Option* declare(CLI::App& app, const Parameter& parameter) {
    if (parameter.name.starts_with('-') && parameter.value_name.empty()) {
        return app.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
    }
    CLI::Option* option = app.add_option(parameter.name)->description(parameter.help);
    option->type_name(parameter.value_name)->required(parameter.count == Parameter::Count::required);
    if (parameter.count == Parameter::Count::repeated) {
        option->take_all();
    }
    return option;
}

/// A command that can run, and where the parser leaves what was typed for it.
struct Runnable {
    const Subcommand* command;
    const CLI::App* app;
    Declared declared;
};

void declare(CLI::App& parent, const Subcommand& command, std::vector<Runnable>& runnables) {
    CLI::App& app = *parent.add_subcommand(command.name, command.summary);
    app.group("Commands")->footer("Examples:\n" + command.examples);
    if (!command.actions.empty()) {
        app.require_subcommand(command.run == nullptr ? 1 : 0, 1);
        for (const Subcommand& action : command.actions) {
            declare(app, action, runnables);
        }
    }
    // It is listed after its actions, so it runs only if none of them was named.
    if (command.run == nullptr) {
        return;
    }
    Declared declared;
    for (const Parameter& parameter : command.parameters) {
        declared[parameter.name] = declare(app, parameter);
    }
    declared["--json"] = declare(app, json_parameter());
    runnables.push_back({&command, &app, std::move(declared)});
}

std::string usage_hint(const CLI::App& program) {
    std::string typed = "git ft";
    for (auto named = program.get_subcommands(); !named.empty(); named = named.front()->get_subcommands()) {
        typed += ' ' + named.front()->get_name();
    }
    return typed + (typed == "git ft" ? " -h lists the commands" : " -h lists its options, with examples");
}

Arguments collect(const Declared& declared) {
    std::map<std::string, std::vector<std::string>> values;
    for (const auto& [name, option] : declared) {
        values[name] = option->results();
    }
    return Arguments(std::move(values));
}

}  // namespace

int run_command_line(std::span<const Subcommand> commands, int argc, const char* const* argv) {
    const Manual manual{"git-ft",
                        "git ft",
                        "FastTrunk's client: take work, propose changes, follow trunk, and check who landed what",
                        overview_footer,
                        {commands.begin(), commands.end()},
                        {json_parameter()}};
    if (describe_program(manual, {argv, argv + argc})) {
        return exit_done;
    }
    CLI::App program(manual.summary + '.', manual.typed);
    program.set_version_flag("--version", "git-ft " FT_VERSION);
    program.require_subcommand(0, 1)->get_formatter()->label("SUBCOMMAND", "COMMAND");
    std::vector<Runnable> runnables;
    for (const Subcommand& command : commands) {
        declare(program, command, runnables);
    }
    program.footer(overview_footer);
    try {
        program.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return program.exit(request);
    } catch (const CLI::ParseError& error) {
        give_up(ErrorKind::invalid, error.what(), usage_hint(program));
    }
    for (const auto& [command, app, declared] : runnables) {
        if (app->parsed()) {
            return command->run(collect(declared));
        }
    }
    std::cerr << program.help();
    return exit_unable;
}

}  // namespace ft::client
