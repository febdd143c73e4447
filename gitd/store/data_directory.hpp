#pragma once

#include "ft/error.hpp"
#include "gitd/os/files.hpp"

namespace ft {

/// The version of what is stored in a data directory. It rises only when an older server could not read it.
inline constexpr unsigned data_format_version = 1;

/// `$XDG_DATA_HOME/fasttrunk`, or `~/.local/share/fasttrunk`.
[[nodiscard]] fs::path default_data_directory();

/// Sole use of the directory that holds all that a server stores; docs/storage.md describes it.
class DataDirectory {
public:
    /// Creates it if it is absent or empty. Refuses, touching nothing, one that is in use, is of a newer format, or
    /// holds something else.
    [[nodiscard]] static Result<DataDirectory> open(const fs::path& root);

    [[nodiscard]] const fs::path& root() const { return root_; }
    [[nodiscard]] fs::path state() const { return root_ / "state"; }
    [[nodiscard]] fs::path keys() const { return root_ / "keys"; }
    [[nodiscard]] fs::path repositories() const { return root_ / "repos"; }
    /// Emptied at each start.
    [[nodiscard]] fs::path scratch() const { return root_ / "scratch"; }
    [[nodiscard]] fs::path owner_token() const { return root_ / "owner.token"; }
    [[nodiscard]] fs::path endpoints() const { return root_ / "endpoints.json"; }

private:
    DataDirectory(fs::path root, Descriptor lock) : root_(std::move(root)), lock_(std::move(lock)) {}

    fs::path root_;
    Descriptor lock_;
};

}  // namespace ft
