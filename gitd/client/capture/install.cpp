#include "gitd/client/capture/install.hpp"

#include <fmt/core.h>

#include "gitd/client/capture/codex.hpp"
#include "gitd/client/capture/read_log.hpp"
#include "gitd/client/capture/settings_file.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "hooks/agent/shell/tokens.hpp"

namespace ft::client {
namespace {

constexpr std::string_view worktree_hook_mark = "# Written by git ft setup";

void hide(const Clone& clone, const std::string& path) {
    const fs::path file = clone.own_directory().parent_path() / "info" / "exclude";
    std::string patterns = read_file(file).value_or("");
    if (!('\n' + patterns).contains("\n/" + path + '\n')) {
        patterns += patterns.empty() || patterns.ends_with('\n') ? "" : "\n";
        rewrite_settings(file, patterns + '/' + path + '\n');
    }
}

/// Git runs `post-index-change` when it fills a new worktree. Few others use that hook, unlike `post-checkout`.
void extend_to_new_worktrees(const Clone& clone, const agent::Tool& tool) {
    const std::string name(tool.name);
    if (std::ranges::count(clone.config_values("ft.agent"), name) == 0) {
        clone.git({"config", "--local", "--add", "ft.agent", name});
    }
    const fs::path file = clone.own_directory().parent_path() / "hooks/post-index-change";
    const std::string script = fmt::format(R"(#!/bin/sh
{}: gives each new worktree the agents' capture hooks.
if [ "$1" = 1 ] && [ -f .git ] && [ ! -d "$(git rev-parse --git-dir)/fasttrunk" ] && [ -x {} ]; then
    {} setup --hooks-only >/dev/null
fi
)",
                                           worktree_hook_mark, agent::shell::quote(own_program().string()),
                                           agent::shell::quote(own_program().string()));
    if (const auto present = read_file(file);
        present != script && present.value_or(script).contains(worktree_hook_mark)) {
        make_directories(file.parent_path());
        replace_file(file, script, 0755);
    }
}

}  // namespace

fs::path users_settings_file(const agent::Tool& tool) {
    const fs::path directory =
        tool.home_variable.empty() ? "" : environment_value(std::string(tool.home_variable).c_str());
    if (!directory.empty()) {
        return fs::weakly_canonical(fs::absolute(directory)) / fs::path(tool.shared_file).filename();
    }
    if (environment_value("HOME").empty()) {
        give_up(ErrorKind::not_found, "HOME is not set, so your own settings cannot be found",
                "set it, or leave out --scope");
    }
    return fs::path(environment_value("HOME")) / tool.shared_file;
}

bool reaches_new_worktrees(const Clone& clone) {
    return !clone.config("core.hookspath") && read_file(clone.own_directory().parent_path() / "hooks/post-index-change")
                                                  .value_or("")
                                                  .contains(worktree_hook_mark);
}

HookInstall plan_hook(const Clone& clone, const std::string& tool_name, const std::string& scope) {
    const auto* tool = std::ranges::find(agent::tools, tool_name, &agent::Tool::name);
    if (tool == agent::tools.end()) {
        give_up(ErrorKind::invalid, "there is no hook for an agent named " + tool_name,
                "--agent takes claude, codex or cursor");
    }
    if (scope != "worktree" && scope != "user" && scope != "project") {
        give_up(ErrorKind::invalid, "there is no scope named " + scope, "--scope takes worktree, user or project");
    }
    if (scope != "user" && clone.worktree().empty()) {
        give_up(ErrorKind::invalid, "there is no worktree here for an agent to read",
                "run this in one, or add --scope user");
    }
    const std::string path(scope == "worktree" ? tool->own_file : tool->shared_file);
    HookInstall install{tool, scope == "user" ? users_settings_file(*tool) : clone.worktree() / path};
    const bool tracked = scope == "worktree" && !clone.git({"ls-files", "--", path}).empty();
    // A file that others get cannot say where this machine keeps the program.
    const bool shared = tracked || scope == "project";
    const std::string command = agent::hook_command(shared ? "git-ft" : own_program().string());
    const std::string text = read_file(install.file).value_or("");
    const auto edited = agent::with_hook(*tool, text, command);
    if (!edited) {
        give_up(ErrorKind::invalid,
                fmt::format("cannot add the hook to {}: {}", install.file.string(), edited.error().message),
                "nothing was changed; correct that file, then run this again");
    }
    if (tracked && *edited != text) {
        give_up(ErrorKind::conflict,
                fmt::format("git tracks {}, so an agent would commit the hook with its work", path),
                "add --scope user to put it in your own settings, or --scope project to commit it for everyone");
    }
    install.new_text = *edited == text ? std::nullopt : std::optional(*edited);
    install.hidden = scope == "worktree" && !tracked ? path : "";
    return install;
}

void install_hook(const Clone& clone, const HookInstall& install) {
    if (!install.hidden.empty()) {
        hide(clone, install.hidden);
        extend_to_new_worktrees(clone, *install.tool);
    }
    if (install.new_text) {
        rewrite_settings(install.file, *install.new_text);
    }
    if (install.tool->name == "codex" && fs::is_directory(codex_home())) {
        if (const auto trusted = have_codex_trust(install.file); !trusted) {
            warn(fmt::format("Codex will skip the hook, since {}; {}", trusted.error().message, trusted.error().hint));
        }
    }
    ReadLog(clone.git_directory()).set_last_call({clone.find_commit("HEAD")});
}

}  // namespace ft::client
