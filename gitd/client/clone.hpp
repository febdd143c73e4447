#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ft/oid.hpp"
#include "ft/path.hpp"
#include "gitd/os/process.hpp"

namespace ft::client {

using Words = std::vector<std::string>;

/// One line of git's configuration. The name is as git lists it: lower case but for the subsection.
struct Setting {
    std::string scope;  ///< `system`, `global`, `local`, `worktree` or `command`.
    std::string name;
    std::string value;
};

/// The clone that the user is in, driven through the `git` program, so that credentials, hooks and filters work as
/// the user has set them up. Git runs at the worktree's root, and sees no replace refs or grafts.
/// Whatever has no other way to say that it failed throws `Failure`.
class Clone {
public:
    /// The clone around the current directory.
    Clone();

    [[nodiscard]] Command command(Words arguments) const;
    [[nodiscard]] Finished try_git(Words arguments, std::string_view input = {}) const;
    /// All that a command prints.
    std::string git(Words arguments, std::string_view input = {}) const;
    /// The object ids that a command prints, one a line.
    [[nodiscard]] std::vector<Oid> ids(Words arguments) const;

    /// The commit that `revision` names, or none.
    [[nodiscard]] Oid find_commit(const std::string& revision) const;
    /// As `find_commit`, but there must be one. A full id stands even if the clone lacks that commit.
    [[nodiscard]] Oid require_commit(const std::string& revision) const;
    /// The ref that the symbolic ref `name` points at.
    [[nodiscard]] std::optional<std::string> follow_ref(const std::string& name) const;

    /// As it was when the command started, weakest first.
    [[nodiscard]] const std::vector<Setting>& settings() const { return settings_; }
    [[nodiscard]] Words config_values(std::string_view name) const;
    [[nodiscard]] std::optional<std::string> config(std::string_view name) const;

    /// What the user means by `typed`, which is absolute or starts from the current directory.
    [[nodiscard]] Path path_from_root(const std::string& typed) const;

    /// Empty in a bare repository.
    [[nodiscard]] const fs::path& worktree() const { return worktree_; }
    [[nodiscard]] const fs::path& git_directory() const { return git_directory_; }
    [[nodiscard]] const fs::path& objects_directory() const { return objects_directory_; }
    /// Where this program keeps what all worktrees of the clone share.
    [[nodiscard]] fs::path own_directory() const { return common_directory_ / "fasttrunk"; }
    [[nodiscard]] bool is_shallow() const { return shallow_; }

private:
    void locate();
    void read_settings();

    fs::path worktree_;
    fs::path git_directory_;
    fs::path common_directory_;
    fs::path objects_directory_;
    std::string prefix_;
    bool shallow_ = false;
    Words environment_;
    std::vector<Setting> settings_;
};

/// What a failed git command said, on one line.
[[nodiscard]] std::string complaint_of(const Finished& finished);

}  // namespace ft::client
