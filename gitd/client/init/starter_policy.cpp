#include "gitd/client/init/starter_policy.hpp"

#include <fmt/core.h>

#include "ft/text.hpp"

namespace ft::client {
namespace {

constexpr std::string_view starter =
    R"(# What FastTrunk lets onto trunk. The server reads this file from trunk, never from a proposal,
# and holds any change to .fasttrunk that an admin did not push. Try an edit with: git ft check

[review]
# A change to these waits for a person. They decide what the check below runs:
# whoever may edit them can make it pass. Patterns are written as in .gitignore.
protect = [{protect}]
# The built-in danger checks.
danger = true
{keys}
# Whom each danger check asks: "person", "model" (a person if the server has no model),
# "model-if-any" (a remark in the note if it has none), "remark" or "off". These are the defaults.
[review.ask]
{asks}
# A rule returns a change that adds a matching line, or imports a module that it names.
# What already breaks it on trunk becomes intents, one for each file.
# [[rule]]
# id = "no-console"
# paths = ["src/**"]
# forbid = 'console\.log'
# replace = "logger.info"    # a change that does only this needs no model
# imports = ["left-pad"]
# hint = "Use the logger."

# A check runs in a sandbox with no network. With when = "after" it moves the branch certified
# while trunk is green; with "before", nothing lands until it passes, and certified follows.
# Its setup installs what it needs, sees only setup_files, and is cached until one of them changes.
{check}{generate}{work}
# Changes are batched in lanes: by default, one for each top-level directory.
# [lanes]
# api = ["src/api/**"]
)";

std::string list_of(const auto& texts) {
    std::string list;
    for (const std::string& text : texts) {
        list.append(list.empty() ? "" : ", ").append(toml_text(text));
    }
    return list;
}

/// A command is easier to read where its quotes and lines need no escapes.
std::string command_line(std::string_view key, const std::string& command) {
    const bool is_plain =
        std::ranges::none_of(command, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 127; });
    const std::string text = !is_plain || command.contains("'''") || command.find_first_of("\"\n") == std::string::npos
                                 ? toml_text(command)
                             : command.find_first_of("'\n") == std::string::npos ? '\'' + command + '\''
                                                                                 : "'''\n" + command + "'''";
    return command.empty() ? "" : fmt::format("{} = {}\n", key, text);
}

std::string list_line(std::string_view key, const Words& texts) {
    return texts.empty() ? "" : fmt::format("{} = [{}]\n", key, list_of(texts));
}

std::string commented_unless(bool is_on, const std::string& lines) {
    std::string text;
    for (const std::string_view line : split(lines, '\n')) {
        text.append(is_on ? "" : "# ").append(line) += '\n';
    }
    return text;
}

std::string keys_of(const Check& check) {
    return command_line("run", check.run) + command_line("setup", check.setup) +
           list_line("setup_files", check.setup_files) + list_line("reports", check.reports) +
           (check.timeout_seconds == Check{}.timeout_seconds ? ""
                                                             : fmt::format("timeout = {}\n", check.timeout_seconds));
}

std::string check_table(Check check, bool works) {
    const bool has_tests = !check.run.empty();
    check.run = has_tests ? check.run : "sh test.sh";
    return commented_unless(works && has_tests,
                            fmt::format("[[check]]\nname = \"suite\"\nwhen = \"{}\"\n{}",
                                        check.when == Check::When::before ? "before" : "after", keys_of(check)));
}

std::string generate_table(const Generator& generator, bool works) {
    return "\n# If two changes both touch these files, the lockfile is made again from the merged manifest.\n" +
           commented_unless(works, "[[generate]]\n" + list_line("paths", generator.paths) +
                                       list_line("from", generator.from) + keys_of(generator.command));
}

std::string work_table(const WorkSetup& work) {
    std::string variables;
    for (const auto& [name, value] : work.variables) {
        variables += fmt::format("{} {} = {}", variables.empty() ? "" : ",", name, toml_text(value));
    }
    return "\n# git ft work prepares each agent's worktree with this. What it leaves never lands.\n[work]\n" +
           command_line("setup", work.command) + list_line("setup_files", work.files) +
           (variables.empty() ? "" : "env = {" + variables + " }\n");
}

}  // namespace

std::string starter_policy(const Recipe& recipe, bool check_works, bool generator_works) {
    std::string asks;
    for (const DangerCheck& check : danger_checks) {
        asks += fmt::format("# {} = \"{}\"\n", check.name, name_of(check.by_default));
    }
    std::string keys =
        recipe.protect_keys.empty()
            ? ""
            : "\n# A change to these parts of a file waits for a person too. Its dependencies stay open.\n"
              "[review.protect_keys]\n";
    for (const auto& [file, names] : recipe.protect_keys) {
        keys += list_line(toml_text(file), names);
    }
    return fmt::format(starter, fmt::arg("protect", list_of(recipe.protect)), fmt::arg("keys", keys),
                       fmt::arg("asks", asks), fmt::arg("check", check_table(recipe.check, check_works)),
                       fmt::arg("generate", recipe.generator ? generate_table(*recipe.generator, generator_works) : ""),
                       fmt::arg("work", recipe.work.command.empty() ? "" : work_table(recipe.work)));
}

}  // namespace ft::client
