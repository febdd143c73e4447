#pragma once

#include "gitd/client/remote.hpp"

namespace ft::client {

/// Keeps notices ready for one worktree's hook, of what has landed on the files that its agent has read. It fetches to
/// refs of the worktree's own, so the user's remote-tracking branches move only when the user fetches.
class Follower {
public:
    /// `clone` must outlive it. `remote` is on the branch that the work is for.
    Follower(const Clone& clone, Remote remote) : clone_(&clone), remote_(std::move(remote)) {}

    /// Throws `Failure` if the server cannot be reached.
    void fetch();
    /// Replaces the waiting notices with those for the trunk that was last fetched. Returns how many there are.
    std::size_t prepare_notices() const;

private:
    const Clone* clone_;
    Remote remote_;
    Oid trunk_;
    Oid notes_;
};

}  // namespace ft::client
