#pragma once

#include <chrono>

#include "gitd/os/files.hpp"

namespace ft::client {

/// The two files by which a worktree's hook and its follower know of each other. The follower is the process that
/// watches trunk for the hook, which must never wait for the network.
class FollowerSigns {
public:
    explicit FollowerSigns(const fs::path& git_directory)
        : called_(git_directory / "fasttrunk/hook-called"), lock_(git_directory / "fasttrunk/follower.lock") {}

    /// Notes that the hook has been called. Returns whether the caller is to start a follower.
    [[nodiscard]] bool note_call() const;
    /// None if the hook has never been called here.
    [[nodiscard]] std::optional<fs::file_time_type> last_call() const;

    /// The lock that the one follower holds. None if it is taken.
    [[nodiscard]] Descriptor try_lock() const;
    /// Has the follower end, and waits a moment for that.
    void dismiss() const;

private:
    fs::path called_;
    fs::path lock_;
};

}  // namespace ft::client
