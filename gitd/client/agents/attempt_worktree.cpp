#include "gitd/client/agents/attempt_worktree.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "ft/text.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/os/private_files.hpp"

namespace ft::client {
namespace {

constexpr std::uintmax_t usage_bytes_max = 65'536;

fs::path own_program() {
    return fs::read_symlink("/proc/self/exe");
}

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

Words environment_of(const WorkContext& context, const Server& worker, const fs::path& directory) {
    const char* path = std::getenv("PATH");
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
    Words variables{
        fmt::format("GIT_CONFIG_COUNT={}", settings.size()), "FT_USAGE=" + (directory / "usage.json").string(),
        fmt::format("PATH={}:{}", own_program().parent_path().string(), path != nullptr ? path : "/usr/bin:/bin")};
    for (std::size_t at = 0; at < settings.size(); ++at) {
        variables.push_back(fmt::format("GIT_CONFIG_KEY_{}={}", at, settings[at].first));
        variables.push_back(fmt::format("GIT_CONFIG_VALUE_{}={}", at, settings[at].second));
    }
    return variables;
}

}  // namespace

AttemptWorktree::AttemptWorktree(const WorkContext& context, const Server& worker, const Remote& target, const Oid& tip,
                                 const std::string& tool, const std::string& intent)
    : context_(&context),
      directory_(fs::temp_directory_path()),
      environment_(environment_of(context, worker, directory_.path())) {
    const fs::path git_directory = directory_.path() / "work/.git";
    fs::create_directory(git_directory.parent_path());
    run_or_throw(command({"git", "init", "--quiet", "--initial-branch", target.target()}));
    NewFile(git_directory / "objects/info/alternates").write(context.clone->objects_directory().string() + '\n');
    if (context.clone->is_shallow()) {
        fs::copy_file(context.clone->own_directory().parent_path() / "shallow", git_directory / "shallow");
    }
    run_or_throw(command({"git", "remote", "add", "origin", worker.git_url()}));
    // For an agent that pushes by itself.
    run_or_throw(command({"git", "config", "push.pushOption", "intent=" + intent}));
    run_or_throw(command({"git", "update-ref", "refs/remotes/origin/" + target.trunk,
                          policy_commit(*context.clone, target, tip).hex()}));
    run_or_throw(command({"git", "reset", "--quiet", "--hard", tip.hex()}));
    if (!target.branch.empty()) {
        run_or_throw(command({"git", "update-ref", "refs/remotes/origin/" + target.branch, tip.hex()}));
        run_or_throw(
            command({"git", "branch", "--quiet", "--set-upstream-to", "refs/remotes/origin/" + target.branch}));
    }
    Words setup{own_program(), "setup", "--trunk", context.remote.trunk};
    if (!tool.empty()) {
        setup.insert(setup.end(), {"--agent", tool});
    }
    if (const Finished finished = ft::run(command(std::move(setup))); finished.exit_code != 0) {
        warn("reads may go uncaptured: " + complaint_of(finished));
    }
    if (context.sandbox.mode != SandboxSettings::Mode::none) {
        SandboxSettings sandbox = context.sandbox;
        sandbox.programs.insert(sandbox.programs.end(), {own_program(), worker.settings().ca_file.value_or("")});
        confinement_ = confine_agent(sandbox, *context.clone, directory_.path());
    }
}

Command AttemptWorktree::command(Words words) const {
    Words whole = without_the_operator(*context_, environment_);
    whole.insert(whole.end(), words.begin(), words.end());
    return {std::move(whole), directory_.path() / "work", environment_};
}

WatchedRun AttemptWorktree::run(const std::string& script, const Words& arguments, std::string_view input,
                                std::chrono::seconds timeout, const std::function<bool()>& abandon) const {
    Words words = confinement_ ? confinement_->arguments() : Words{};
    if (context_->sandbox.mode == SandboxSettings::Mode::strict) {
        words.insert(words.end(), {"--dir", "/tmp/home", "--setenv", "HOME", "/tmp/home", "--unsetenv", "TMPDIR"});
    }
    words.insert(words.end(), {"sh", "-c", script, "sh"});
    words.insert(words.end(), arguments.begin(), arguments.end());
    return run_watched(command(std::move(words)), input, timeout, abandon);
}

std::string AttemptWorktree::usage() const {
    const fs::path file = directory_.path() / "usage.json";
    const bool is_plain = fs::is_regular_file(fs::symlink_status(file)) && fs::file_size(file) <= usage_bytes_max;
    return is_plain ? read_file(file).value_or("") : "";
}

}  // namespace ft::client
