#include "gitd/client/agents/agent_sandbox.hpp"

#include <algorithm>
#include <array>

#include <unistd.h>

#include "ft/text.hpp"
#include "gitd/client/capture/codex.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "gitd/os/private_files.hpp"

namespace ft::client {
namespace {

using Access = Confinement::Access;

constexpr std::size_t home_entries_max = 1'000;

constexpr auto system_paths = std::to_array<const char*>(
    {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ca-certificates", "/etc/fonts",
     "/etc/group", "/etc/hosts", "/etc/ld.so.cache", "/etc/localtime", "/etc/nsswitch.conf", "/etc/passwd",
     "/etc/pki/ca-trust", "/etc/resolv.conf", "/etc/ssl/certs", "/etc/ssl/openssl.cnf"});
constexpr auto script_extensions =
    std::to_array<std::string_view>({".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar"});
constexpr auto tool_variable_endings =
    std::to_array<std::string_view>({"PATH", "_HOME", "ROOT", "_PREFIX", "VIRTUAL_ENV", "_CONFIG_DIR", "_CERT_FILE",
                                     "_CA_BUNDLE", "_CA_CERTS", "GIT_CONFIG_GLOBAL"});

/// Where a coding agent keeps its login: `file` in the directory that `variable` names, or else `usual` in the home.
struct Login {
    const char* variable;
    const char* usual;
    const char* file;
};

constexpr auto logins = std::to_array<Login>({{"CLAUDE_CONFIG_DIR", ".claude", ".credentials.json"},
                                              {"CODEX_HOME", ".codex", "auth.json"},
                                              {"CURSOR_CONFIG_DIR", ".config/cursor", "auth.json"}});

/// Tools write caches and state as they run. None of it may last, since the operator's own tools would then run it.
void discard_writes_to(Confinement& confinement, const fs::path& directory, const SandboxSettings& sandbox) {
    std::error_code gone;
    if (!fs::is_directory(directory, gone) || ::access(directory.c_str(), R_OK | X_OK) != 0 ||
        !confinement.shows(directory)) {
        return;
    }
    if (sandbox.has_overlays) {
        confinement.set_access(directory, Access::discarded_writes);
    } else if (directory.filename() == ".cache" || directory.filename() == ".npm") {
        confinement.make_empty(directory);
    } else if (real_path(directory) == real_path(codex_home())) {
        // Codex does not start unless it can write to its state, so it gets its settings and makes the rest again.
        confinement.make_empty(directory);
        for (const char* name : {"config.toml", "hooks.json", "AGENTS.md", "rules", "skills", "prompts"}) {
            confinement.show(directory / name, Access::read_only);
        }
    } else {
        confinement.show_entries(directory);
    }
}

void show_home(Confinement& confinement, const fs::path& home, const SandboxSettings& sandbox) {
    confinement.show_entries(home);
    for (const fs::directory_entry& entry : readable_entries(home, home_entries_max)) {
        if (const std::string name = entry.path().filename(); name.starts_with('.') || name == "go") {
            discard_writes_to(confinement, entry.path(), sandbox);
        }
    }
    // Git writes its stored credentials to a new file there, again and again.
    confinement.show_entries(home / ".config/git");
    if (const fs::path state = home / ".claude.json"; ::access(state.c_str(), R_OK) == 0) {
        confinement.replace(state, read_file(state).value_or(""), Access::discarded_writes);
    }
}

/// A toolchain may be in a temporary directory, or have its caches outside the home.
void show_toolchains(Confinement& confinement, const SandboxSettings& sandbox) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view name = cut(*entry, '=').first;
        if (std::ranges::none_of(tool_variable_endings, [&](std::string_view end) { return name.ends_with(end); })) {
            continue;
        }
        for (const fs::path path : split(cut(*entry, '=').second, ':')) {
            if (path.is_absolute()) {
                confinement.show(path.filename() == "bin" ? path.parent_path() : path, Access::read_only);
                confinement.show(path, Access::read_only);
            }
        }
    }
    for (const char* variable : {"CARGO_HOME", "GOPATH", "GOCACHE", "GOMODCACHE", "GRADLE_USER_HOME", "XDG_CACHE_HOME",
                                 "CLAUDE_CONFIG_DIR", "CODEX_HOME"}) {
        discard_writes_to(confinement, environment_value(variable), sandbox);
    }
}

void show_machine(Confinement& confinement, const SandboxSettings& sandbox) {
    confinement.show("/", Access::read_only);
    const std::array<fs::path, 5> temporary{"/tmp", "/var/tmp", fs::temp_directory_path(),
                                            environment_value("XDG_RUNTIME_DIR"),
                                            "/run/user/" + std::to_string(::geteuid())};
    std::ranges::for_each(temporary, [&](const fs::path& directory) { confinement.make_empty(directory); });
    const fs::path home = environment_value("HOME");
    if (real_path(home).has_relative_path()) {
        show_home(confinement, home, sandbox);
    }
    show_toolchains(confinement, sandbox);
    // A login is replaced when it is renewed, and the old one then stops working.
    for (const Login& login : logins) {
        const fs::path given = environment_value(login.variable);
        confinement.grant((given.empty() ? home / login.usual : given) / login.file, Access::writable);
    }
}

/// The clone's objects, and those that it borrows in turn.
void grant_objects(Confinement& confinement, const fs::path& objects, int depth = 0) {
    constexpr int alternates_depth_max = 5;
    confinement.grant(objects, Access::read_only);
    const std::string alternates = read_file(objects / "info/alternates").value_or("");
    for (const std::string_view line : split(alternates, '\n')) {
        if (!line.empty() && depth < alternates_depth_max) {
            grant_objects(confinement, objects / line, depth + 1);
        }
    }
}

}  // namespace

std::unique_ptr<Confinement> confine_agent(const SandboxSettings& sandbox, const Clone& clone,
                                           const fs::path& directory) {
    auto made = std::make_unique<Confinement>(fs::temp_directory_path());
    Confinement& confinement = *made;
    if (sandbox.mode == SandboxSettings::Mode::strict) {
        confinement.make_empty("/tmp");
        std::ranges::for_each(system_paths, [&](const char* path) { confinement.show(path, Access::read_only); });
    } else {
        show_machine(confinement, sandbox);
    }
    std::ranges::for_each(sandbox.programs, [&](const fs::path& path) { confinement.show(path, Access::read_only); });
    std::ranges::for_each(sandbox.readable, [&](const fs::path& path) { confinement.grant(path, Access::read_only); });
    std::ranges::for_each(sandbox.writable, [&](const fs::path& path) { confinement.grant(path, Access::writable); });
    grant_objects(confinement, clone.objects_directory());
    confinement.grant(directory, Access::writable);

    const fs::path git_directory = clone.own_directory().parent_path();
    hide_clone_credentials(confinement, git_directory, clone.worktree());
    hide_private_files(confinement, (clone.worktree().empty() ? git_directory : clone.worktree()).parent_path());
    return made;
}

void try_confinement(SandboxSettings& sandbox, const Clone& clone) {
    const ScratchDirectory directory(fs::temp_directory_path());
    const auto complaint = confine_agent(sandbox, clone, directory.path())->why_unusable();
    if (!complaint) {
        return;
    }
    sandbox.has_overlays = false;
    if (const auto problem = confine_agent(sandbox, clone, directory.path())->why_unusable()) {
        give_up(ErrorKind::unsupported, "the agents' sandbox cannot start: " + *problem,
                "install bubblewrap and allow user namespaces; or add --no-sandbox, and agents can then read your "
                "token and act as you");
    }
    warn("most of your home directory is read only for agents, since bubblewrap cannot overlay it (" + *complaint +
         "); name with --writable what their tools must write to");
}

std::vector<fs::path> programs_named_in(std::string command) {
    std::ranges::replace_if(
        command, [](char letter) { return std::string_view("\n\t\"';&|()").contains(letter); }, ' ');
    std::vector<fs::path> programs;
    for (const fs::path path : split(command, ' ')) {
        std::error_code absent;
        if (path.is_absolute() && fs::is_regular_file(path, absent) &&
            (::access(path.c_str(), X_OK) == 0 ||
             std::ranges::count(script_extensions, path.extension().string()) > 0)) {
            programs.push_back(path);
        }
    }
    return programs;
}

std::vector<fs::path> files_of_program(const std::string& name) {
    const fs::path found(trim(run({{"sh", "-c", R"(command -v -- "$1")", "sh", name}}).output));
    const fs::path real = real_path(found);
    std::vector<fs::path> files{found};
    fs::path above;
    for (const fs::path& step : real) {
        above /= step;
        if (step == "node_modules") {
            files.insert(files.begin(), above);
            std::ranges::copy(name == "node" ? std::vector<fs::path>{} : files_of_program("node"),
                              std::back_inserter(files));
            return files;
        }
    }
    // Codex's own installer puts its helpers around it.
    if (const fs::path package = real.parent_path().parent_path(); fs::exists(package / "codex-resources")) {
        files.insert(files.begin(), package);
    }
    return files;
}

}  // namespace ft::client
