#pragma once

#include "ft/objects.hpp"
#include "gitd/client/remote.hpp"

namespace ft::client {

struct DeletedBranch {
    std::string name;
    Oid tip;
};

/// Deletes the local branches whose every commit has landed under `tip`, which is the target's. It leaves those that a
/// worktree is on, that the server has too, and that never had a commit of their own.
[[nodiscard]] std::vector<DeletedBranch> delete_landed_branches(const Clone& clone, const Objects& objects,
                                                                const Remote& remote, const Oid& tip);

}  // namespace ft::client
