#pragma once

#include <map>
#include <optional>
#include <set>

#include "ft/check.hpp"
#include "gitd/client/clone.hpp"
#include "hooks/screen/policy_file.hpp"

namespace ft::client {

/// The files at a project's root and below, as far as git does not ignore them.
class ProjectFiles {
public:
    explicit ProjectFiles(const Clone& clone);

    [[nodiscard]] bool has(const std::string& path) const { return paths_.contains(path); }
    [[nodiscard]] bool has_under(const std::string& directory) const;
    [[nodiscard]] const std::set<std::string>& paths() const { return paths_; }
    /// Empty if there is no such file.
    [[nodiscard]] std::string text(const std::string& path) const;

private:
    fs::path root_;
    std::set<std::string> paths_;
};

/// How to test a project, and how to install what that needs.
struct Recipe {
    std::string name;                 ///< Of the installer or the build tool.
    std::string marker;               ///< The file that shows that the project uses it.
    Words programs;                   ///< What the machine that runs the check must have.
    Check check;                      ///< Its `run` is empty if the project has no tests.
    std::vector<Check> other_checks;  ///< To try in turn if that one fails.
    std::optional<Generator> generator;
    WorkSetup work;
    /// Whatever decides what the check runs, whether or not it exists yet.
    std::set<std::string> protect;
    std::map<std::string, Words> protect_keys;
};

/// A generator that has `command` update `lockfile`. That needs the network, which only a set-up has, so the set-up
/// does the work and `run` fetches its result.
[[nodiscard]] Generator lockfile_generator(const std::string& lockfile, Words from, const std::string& command,
                                           Words setup_files);

/// Each is none unless the project is of that kind.
[[nodiscard]] std::optional<Recipe> node_recipe(const ProjectFiles& files);
[[nodiscard]] std::optional<Recipe> python_recipe(const ProjectFiles& files);

/// The recipe for the project, with `given` as its test command if that is set.
[[nodiscard]] Recipe find_recipe(const ProjectFiles& files, const std::optional<std::string>& given);

/// Adds the files that `command` names, and the scripts that those name in turn.
void add_named_files(std::string command, const ProjectFiles& files, bool scripts_only, std::set<std::string>& named);

}  // namespace ft::client
