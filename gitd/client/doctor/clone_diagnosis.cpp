#include <set>

#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/client/capture/codex.hpp"
#include "gitd/client/capture/follower_signs.hpp"
#include "gitd/client/capture/install.hpp"
#include "gitd/client/doctor/diagnosis.hpp"
#include "gitd/client/push_url.hpp"
#include "gitd/client/trust.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

using State = Diagnosis::State;

Diagnosis diagnose_git(const Clone& clone) {
    constexpr std::pair oldest(2, 39);
    const std::string version(trim(clone.git({"version"})));
    const auto parts = split(cut(cut(version, ' ').second, ' ').second, '.');
    const auto number = [&](std::size_t at) {
        return at < parts.size() ? parse_number<int>(parts[at]).value_or(0) : 0;
    };
    return std::pair(number(0), number(1)) >= oldest
               ? Diagnosis{State::ok, version}
               : Diagnosis{State::problem, version + " is too old", "install git 2.39 or later"};
}

/// Runs the hook's command as an agent would, in a repository of its own, so that no read is recorded here.
bool records_a_read(const std::string& command) {
    const ScratchDirectory scratch(fs::temp_directory_path());
    fs::create_directories(scratch.path() / ".git/fasttrunk");
    NewFile(scratch.path() / ".git/config").write(fmt::format("# {}\n", helper_url_prefix));
    const FollowerSigns signs(scratch.path() / ".git");
    const Descriptor no_follower = signs.try_lock();
    const Json call{{"cwd", scratch.path().string()}, {"tool_name", "Read"}, {"tool_input", {{"file_path", "probe"}}}};
    std::ignore = run({{"sh", "-c", command}, scratch.path()}, json_line(call));
    return signs.last_call().has_value();
}

/// Whether `command` is one that `git ft setup` writes. A repository could put any other in its settings.
bool is_own_command(const std::string& command) {
    return command == agent::hook_command("git-ft") || command == agent::hook_command(own_program().string());
}

Diagnosis diagnose_hook(const agent::Tool& tool, const fs::path& file, const agent::InstalledHook& hook) {
    const std::string subject = fmt::format("the hook for {} in {}", tool.name, file.string());
    const std::string again =
        fmt::format("git ft setup --agent {}{}", tool.name, file == users_settings_file(tool) ? " --scope user" : "");
    if (!is_own_command(hook.command)) {
        return {State::problem, subject + " is not the one that this git ft writes, and may be gone or slow", again};
    }
    const auto matched = split(hook.matcher, '|');
    const auto is_matched = [&](std::string_view name) { return std::ranges::count(matched, name) > 0; };
    if (!hook.matcher.empty() && !hook.matcher.contains('*') &&
        !std::ranges::all_of(split(tool.matcher, '|'), is_matched)) {
        return {State::problem, subject + " misses some tools",
                fmt::format("set its matcher to {}, or run {}", tool.matcher, again)};
    }
    if (!records_a_read(hook.command)) {
        return {State::problem, subject + " records nothing", "put git-ft on the agent's PATH, or run " + again};
    }
    if (tool.name == "codex" && !is_trusted_by_codex(file)) {
        return {State::problem, "Codex skips " + subject + ", since it does not trust it",
                "sign in to Codex, then run " + again};
    }
    if (tool.name == "claude" && json_member(json_or_null(read_file(file).value_or("")), "disableAllHooks") == true) {
        return {State::problem, subject + " is switched off", "remove disableAllHooks there"};
    }
    return {State::ok, subject + " works"};
}

Diagnoses diagnose_tool(const Clone& clone, const agent::Tool& tool) {
    Diagnoses found;
    std::set<fs::path> files{clone.worktree() / tool.own_file, clone.worktree() / tool.shared_file};
    if (!environment_value("HOME").empty()) {
        files.insert(users_settings_file(tool));
    }
    for (const fs::path& file : files) {
        if (const auto hook = agent::find_hook(tool, read_file(file).value_or(""))) {
            found.push_back(diagnose_hook(tool, file, *hook));
        }
    }
    if (found.empty() && std::ranges::count(clone.config_values("ft.agent"), tool.name) > 0) {
        found.push_back(
            {State::problem, fmt::format("this worktree has no hook for {}", tool.name), "git ft setup --hooks-only"});
    }
    return found;
}

}  // namespace

Diagnoses diagnose_clone(const Clone& clone, const Arguments& arguments) {
    const Remote remote = guess_remote(clone, arguments);
    const auto is_helper = [](const std::string& url) { return url.starts_with(helper_url_prefix); };
    Diagnoses found{diagnose_git(clone)};
    if (!pinned_keys(clone) || clone.config("ft.remote") != remote.name) {
        found.push_back({State::problem,
                         "this clone is not set up, so plain pushes are unchecked and nothing is captured",
                         "git ft setup"});
    } else if (std::ranges::none_of(clone.config_values("remote." + remote.name + ".pushurl"), is_helper)) {
        found.push_back({State::problem, "plain pushes do not go through git ft", "git ft setup"});
    } else {
        found.push_back({State::ok, "this clone is set up, and its trunk is " + remote.tracking_name()});
    }
    if (clone.try_git({"var", "GIT_COMMITTER_IDENT"}).exit_code != 0) {
        found.push_back({State::note, "git has no name and address for your commits",
                         "set user.name and user.email with git config"});
    }
    return found;
}

Diagnoses diagnose_hooks(const Clone& clone) {
    Diagnoses found;
    for (const agent::Tool& tool : clone.worktree().empty() ? std::span<const agent::Tool>{} : agent::tools) {
        std::ranges::move(diagnose_tool(clone, tool), std::back_inserter(found));
    }
    if (found.empty()) {
        return {{State::note, "no agent's reads are captured in this worktree; git ft work has hooks of its own",
                 "for an agent that you start here: git ft setup --agent claude, codex or cursor"}};
    }
    const auto called = FollowerSigns(clone.git_directory()).last_call();
    const auto ago = std::chrono::floor<std::chrono::seconds>(fs::file_time_type::clock::now() -
                                                              called.value_or(fs::file_time_type{}));
    found.push_back(called
                        ? Diagnosis{State::ok, fmt::format("an agent last called the hook here {} s ago", ago.count())}
                        : Diagnosis{State::note, "no agent has called the hook in this worktree yet",
                                    "if one has worked here, start it again, and see that it allows hooks"});
    return found;
}

}  // namespace ft::client
