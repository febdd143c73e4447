#include "gitd/client/clone.hpp"

#include <cstdlib>

#include <fmt/core.h>
#include <fmt/format.h>

#include "gitd/command_line/failure.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

constexpr std::size_t complaint_bytes_max = 1000;

std::string without_newline(std::string text) {
    if (text.ends_with('\n')) {
        text.pop_back();
    }
    return text;
}

/// `path` with the links in its directories resolved. Its last name may be a link that the repository tracks.
fs::path with_real_parents(const fs::path& path) {
    std::error_code unreadable;
    const fs::path parent = fs::weakly_canonical(path.parent_path(), unreadable);
    return unreadable ? path : parent / path.filename();
}

bool climbs_out(const fs::path& relative) {
    return relative.empty() || *relative.begin() == "..";
}

}  // namespace

Clone::Clone() : environment_{"GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE="} {
    locate();
    read_settings();
}

void Clone::locate() {
    const Finished found =
        try_git({"rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--git-path", "objects",
                 "--is-shallow-repository", "--show-object-format", "--is-inside-work-tree"});
    const auto facts = split(found.output, '\n');
    if (found.exit_code != 0 || facts.size() != 6) {
        give_up(ErrorKind::not_found, complaint_of(found), "run this in a clone of a FastTrunk repository");
    }
    if (facts[4] != "sha1") {
        give_up(ErrorKind::unsupported, fmt::format("this repository names its objects with {}", facts[4]),
                "FastTrunk works with SHA-1 repositories only");
    }
    git_directory_ = facts[0];
    common_directory_ = facts[1];
    objects_directory_ = facts[2];
    shallow_ = facts[3] == "true";
    if (facts[5] != "true") {
        return;
    }
    worktree_ = without_newline(git({"rev-parse", "--show-toplevel"}));
    const fs::path here = fs::current_path().lexically_relative(worktree_);
    prefix_ = climbs_out(here) ? "" : here.string();
    // Given as relative paths, as in hooks, these would mean something else at the root.
    if (std::getenv("GIT_DIR") != nullptr || std::getenv("GIT_WORK_TREE") != nullptr) {
        environment_.push_back("GIT_DIR=" + git_directory_.string());
        environment_.push_back("GIT_WORK_TREE=" + worktree_.string());
    }
}

void Clone::read_settings() {
    const std::string listing = git({"config", "--list", "--show-scope", "-z"});
    const auto fields = split(listing, '\0');
    for (std::size_t at = 0; at + 1 < fields.size(); at += 2) {
        const auto [name, value] = cut(fields[at + 1], '\n');
        settings_.push_back({std::string(fields[at]), std::string(name), std::string(value)});
    }
}

Command Clone::command(Words arguments) const {
    arguments.insert(arguments.begin(), "git");
    return {std::move(arguments), worktree_, environment_, false};
}

Finished Clone::try_git(Words arguments, std::string_view input) const {
    return run(command(std::move(arguments)), input);
}

std::string Clone::git(Words arguments, std::string_view input) const {
    const std::string name = arguments.front();
    Finished finished = try_git(std::move(arguments), input);
    if (finished.exit_code != 0) {
        give_up(ErrorKind::internal, fmt::format("git {} failed: {}", name, complaint_of(finished)));
    }
    return std::move(finished.output);
}

std::vector<Oid> Clone::ids(Words arguments) const {
    const std::string output = git(std::move(arguments));
    std::vector<Oid> found;
    for (const std::string_view line : split(output, '\n')) {
        found.push_back(Oid::from_hex(line).value());
    }
    return found;
}

Oid Clone::find_commit(const std::string& revision) const {
    const Finished found = try_git({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
    return found.exit_code == 0 ? Oid::from_hex(trim(found.output)).value_or(Oid{}) : Oid{};
}

Oid Clone::require_commit(const std::string& revision) const {
    const Oid found = find_commit(revision);
    const Oid commit = found ? found : Oid::from_hex(revision).value_or(Oid{});
    if (!commit) {
        give_up(ErrorKind::not_found, fmt::format("\"{}\" is not a commit in this clone", revision),
                "git fetch, then name it as git log shows it");
    }
    return commit;
}

std::optional<std::string> Clone::follow_ref(const std::string& name) const {
    const Finished found = try_git({"symbolic-ref", "--quiet", name});
    return found.exit_code == 0 ? std::optional(without_newline(found.output)) : std::nullopt;
}

Words Clone::config_values(std::string_view name) const {
    Words values;
    for (const Setting& setting : settings_) {
        if (setting.name == name) {
            values.push_back(setting.value);
        }
    }
    return values;
}

std::optional<std::string> Clone::config(std::string_view name) const {
    Words values = config_values(name);
    return values.empty() ? std::nullopt : std::optional(std::move(values.back()));
}

Path Clone::path_from_root(const std::string& typed) const {
    if (typed.empty()) {
        give_up(ErrorKind::invalid, "a path is empty", "the current directory is .");
    }
    fs::path relative = (fs::path(prefix_) / typed).lexically_normal();
    if (relative.is_absolute() || climbs_out(relative)) {
        const fs::path absolute = (worktree_ / relative).lexically_normal();
        relative = absolute.lexically_relative(worktree_);
        if (climbs_out(relative)) {
            relative = with_real_parents(absolute).lexically_relative(worktree_);
        }
    }
    const auto path = Path::parse(relative.string());
    if (!path) {
        give_up(ErrorKind::invalid, typed + " is outside the repository", "give a path within " + worktree_.string());
    }
    return *path;
}

std::string complaint_of(const Finished& finished) {
    std::string complaint;
    for (std::string_view line : split(finished.errors, '\n')) {
        for (const std::string_view label : {"fatal: ", "error: "}) {
            line.remove_prefix(line.starts_with(label) ? label.size() : 0);
        }
        if (!trim(line).empty()) {
            complaint.append(complaint.empty() ? "" : " ").append(trim(line));
        }
    }
    return complaint.empty() ? fmt::format("git exited with {}", finished.exit_code)
                             : clip(complaint, complaint_bytes_max);
}

}  // namespace ft::client
