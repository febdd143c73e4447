#pragma once

#include <string>

#include "gitd/client/remote.hpp"

namespace ft::client {

/// What the clone's own copies of the server's branches and policy say.

/// Whether work on `branch` is work for trunk.
[[nodiscard]] bool leads_to_trunk(std::string_view branch, const Remote& remote);
/// The branch whose certified commit `branch` is, or else `branch` itself.
[[nodiscard]] std::string without_certified(const std::string& branch);

[[nodiscard]] bool is_protected(const Clone& clone, const Remote& remote, const std::string& branch);
/// Those that the clone has fetched, without trunk.
[[nodiscard]] Words protected_branches(const Clone& clone, const Remote& remote);

}  // namespace ft::client
