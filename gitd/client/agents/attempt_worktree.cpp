#include "gitd/client/agents/attempt_worktree.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "ft/text.hpp"
#include "gitd/client/capture/codex.hpp"
#include "gitd/client/capture/follower_signs.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/os/private_files.hpp"

namespace ft::client {
namespace {

constexpr std::uintmax_t usage_bytes_max = 65'536;

/// Words for `env` that drop whatever could give the operator's credentials, or point git at the operator's clone.
Words without_the_operator(const WorkContext& context, const Words& replaced) {
    const std::string& header = context.server->authorization();
    Words names = private_variables(Words{header.substr(header.rfind(' ') + 1)});
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view name = cut(*entry, '=').first;
        if (name.starts_with("GIT_") && !name.starts_with("GIT_SSL_") && name != "GIT_EXEC_PATH" &&
            name != "GIT_CONFIG_GLOBAL" && name != "GIT_CONFIG_SYSTEM") {
            names.emplace_back(name);
        }
    }
    Words words{"env"};
    for (const std::string& name : names) {
        const bool is_replaced =
            std::ranges::any_of(replaced, [&](const std::string& set) { return cut(set, '=').first == name; });
        if (!is_replaced && std::ranges::count(context.kept_variables, name) == 0) {
            words.insert(words.end(), {"-u", name});
        }
    }
    return words;
}

std::string search_path() {
    const std::string path = environment_value("PATH");
    return own_program().parent_path().string() + ':' + (path.empty() ? "/usr/bin:/bin" : path);
}

Words environment_of(const WorkContext& context, const Server& worker, const fs::path& directory) {
    const std::string scope = "http." + worker.git_url() + ".extraHeader";
    // An empty value clears what the operator's own settings have.
    std::vector<std::pair<std::string, std::string>> settings{{"credential.helper", ""},
                                                              {scope, ""},
                                                              {scope, worker.authorization()},
                                                              {"user.name", context.user},
                                                              {"user.email", context.user + "@fasttrunk.invalid"},
                                                              {"commit.gpgSign", "false"},
                                                              {"gc.auto", "0"}};
    // A sandbox hides the operator's settings. Without these, git would commit the content of each LFS file.
    for (const Setting& setting : context.clone->settings()) {
        if (setting.name.starts_with("filter.lfs.")) {
            settings.emplace_back(setting.name, setting.value);
        }
    }
    const http_client::ConnectionSettings& http = worker.settings();
    settings.emplace_back("http.sslVerify", http.verify_tls ? "true" : "false");
    for (const auto& [name, value] : {std::pair{"http.proxy", http.proxy}, {"http.sslCAInfo", http.ca_file}}) {
        if (value) {
            settings.emplace_back(name, *value);
        }
    }
    Words variables{fmt::format("GIT_CONFIG_COUNT={}", settings.size()),
                    "FT_USAGE=" + (directory / "usage.json").string(), "PATH=" + search_path()};
    for (std::size_t at = 0; at < settings.size(); ++at) {
        variables.push_back(fmt::format("GIT_CONFIG_KEY_{}={}", at, settings[at].first));
        variables.push_back(fmt::format("GIT_CONFIG_VALUE_{}={}", at, settings[at].second));
    }
    return variables;
}

/// A policy that cannot be read lets nothing land, and the refusal will say so.
WorkSetup work_setup_at(const Clone& clone, const Oid& commit) {
    const CloneObjects objects(clone);
    Trees trees(objects);
    const auto policy = read_policy(trees, trees.at(read_commit(objects, commit).tree).find(policy_directory));
    return policy ? policy->work : WorkSetup{};
}

Words variables_for_commands(const WorkSetup& setup, const fs::path& directory, std::uint16_t port) {
    constexpr std::string_view placeholder = "$FT_TOOLS";
    const std::string tools = directory / "tools";
    const std::string hook = agent::hook_command(own_program().string());
    const agent::Tool& claude = *std::ranges::find(agent::tools, "claude", &agent::Tool::name);
    Words variables{"FT_TOOLS=" + tools, fmt::format("PATH={}/bin:{}", tools, search_path()),
                    fmt::format("PORT={}", port), "FT_CODEX_HOOK=" + codex_hook_option(hook),
                    "FT_CLAUDE_HOOK=" +
                        json_or_null(agent::with_hook(claude, R"({"disableAllHooks": false})", hook).value()).dump()};
    for (auto [name, value] : setup.variables) {
        for (std::size_t at = 0; (at = value.find(placeholder, at)) != std::string::npos; at += tools.size()) {
            value.replace(at, placeholder.size(), tools);
        }
        variables.push_back(name.append("=").append(value));
    }
    return variables;
}

}  // namespace

AttemptWorktree::AttemptWorktree(const WorkContext& context, const Server& worker, const Remote& target, const Oid& tip,
                                 const std::string& tool, const std::string& intent)
    : context_(&context),
      tip_(tip),
      setup_(work_setup_at(*context.clone, policy_commit(*context.clone, target, tip))),
      directory_(fs::temp_directory_path()),
      environment_(environment_of(context, worker, directory_.path())),
      command_variables_(variables_for_commands(setup_, directory_.path(), port_.number())) {
    make_repository(worker, target, intent);
    fs::create_directory(directory() / "tools");
    set_up_capture(tool);
    if (context.sandbox.mode != SandboxSettings::Mode::none) {
        confine(worker, tool);
    }
}

AttemptWorktree::~AttemptWorktree() {
    // A sandbox has ended its follower already.
    if (!confinement_) {
        FollowerSigns(directory() / "work/.git").dismiss();
    }
}

void AttemptWorktree::make_repository(const Server& worker, const Remote& target, const std::string& intent) const {
    const fs::path git_directory = directory_.path() / "work/.git";
    fs::create_directory(git_directory.parent_path());
    run_or_throw(command({"git", "init", "--quiet", "--initial-branch", target.target()}));
    NewFile(git_directory / "objects/info/alternates").write(clone().objects_directory().string() + '\n');
    if (clone().is_shallow()) {
        fs::copy_file(clone().own_directory().parent_path() / "shallow", git_directory / "shallow");
    }
    run_or_throw(command({"git", "remote", "add", "origin", worker.git_url()}));
    // For an agent that pushes by itself.
    run_or_throw(command({"git", "config", "push.pushOption", "intent=" + intent}));
    run_or_throw(command(
        {"git", "update-ref", "refs/remotes/origin/" + target.trunk, policy_commit(clone(), target, tip_).hex()}));
    run_or_throw(command({"git", "reset", "--quiet", "--hard", tip_.hex()}));
    if (!target.branch.empty()) {
        run_or_throw(command({"git", "update-ref", "refs/remotes/origin/" + target.branch, tip_.hex()}));
        run_or_throw(
            command({"git", "branch", "--quiet", "--set-upstream-to", "refs/remotes/origin/" + target.branch}));
    }
}

/// A ready-made command is also given the hook as an option, since the repository may have that settings file itself.
void AttemptWorktree::set_up_capture(const std::string& tool) const {
    // The user's own Codex settings are to know nothing of this worktree.
    const Words plain{"CODEX_HOME=" + (directory() / "none").string(), own_program(), "setup", "--trunk",
                      context_->remote.trunk};
    Words with_hook = plain;
    with_hook.insert(with_hook.end(), {"--agent", tool});
    if (!tool.empty() && ft::run(command(std::move(with_hook))).exit_code == 0) {
        return;
    }
    if (const Finished finished = ft::run(command(plain)); finished.exit_code != 0) {
        warn("reads may go uncaptured: " + complaint_of(finished));
    }
}

void AttemptWorktree::confine(const Server& worker, const std::string& tool) {
    SandboxSettings sandbox = context_->sandbox;
    sandbox.programs.insert(sandbox.programs.end(),
                            {own_program(), own_program() += "-hook", worker.settings().ca_file.value_or("")});
    confinement_ = confine_agent(sandbox, *context_->clone, directory());
    // A root without capabilities cannot make the user namespace of Codex's own sandbox. Any other user can.
    if (tool == "codex" && ::geteuid() == 0) {
        sandbox_options_ = {"--unshare-user", "--uid", "65534", "--gid", "65534"};
    }
    if (sandbox.mode != SandboxSettings::Mode::strict) {
        return;
    }
    sandbox_options_.insert(sandbox_options_.end(), {"--dir", "/tmp/home", "--setenv", "HOME", "/tmp/home",
                                                     "--unsetenv", "TMPDIR", "--unsetenv", "CLAUDE_CONFIG_DIR"});
    if (tool == "codex") {
        fs::create_directory(directory() / "codex");
        NewFile(directory() / "codex/config.toml", 0600).write(codex_model_settings());
        command_variables_.push_back("CODEX_HOME=" + (directory() / "codex").string());
    }
}

Command AttemptWorktree::command(Words words) const {
    Words whole = without_the_operator(*context_, environment_);
    whole.insert(whole.end(), words.begin(), words.end());
    return {std::move(whole), directory_.path() / "work", environment_};
}

WatchedRun AttemptWorktree::run(const std::string& script, const Words& arguments, std::string_view input,
                                std::chrono::seconds timeout, const std::function<bool()>& abandon,
                                const fs::path& input_file) const {
    Words words = confinement_ ? confinement_->arguments() : Words{};
    // The variables are set inside the sandbox, since they lead to programs that commands can change.
    for (const Words& more :
         {sandbox_options_, Words{"env"}, command_variables_, Words{"sh", "-c", script, "sh"}, arguments}) {
        words.insert(words.end(), more.begin(), more.end());
    }
    Command whole = command(std::move(words));
    whole.input_file = input_file;
    return run_watched(std::move(whole), input, timeout, abandon);
}

std::optional<fs::path> AttemptWorktree::plain_file(const std::string& name) const {
    return fs::is_regular_file(fs::symlink_status(directory() / name)) ? std::optional(directory() / name)
                                                                       : std::nullopt;
}

bool AttemptWorktree::was_hook_called() const {
    return FollowerSigns(directory() / "work/.git").last_call().has_value();
}

std::string AttemptWorktree::usage() const {
    const auto file = plain_file("usage.json");
    return file && fs::file_size(*file) <= usage_bytes_max ? read_file(*file).value_or("") : "";
}

}  // namespace ft::client
