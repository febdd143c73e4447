#pragma once

#include "gitd/client/remote.hpp"

namespace ft::client {

/// Which branch work is for: trunk, unless it is said otherwise or the work tracks a protected branch.

[[nodiscard]] Parameter branch_parameter();
[[nodiscard]] Parameter to_trunk_parameter();

/// `remote` on the branch that `--branch` names, or else on the protected one that HEAD tracks.
[[nodiscard]] Remote with_target(const Clone& clone, const Arguments& arguments, const Remote& remote);

/// An error if `source`, a revision or a branch's full name, belongs to another branch than trunk: it tracks that one,
/// or builds on its commits. The hint names `override_option`.
[[nodiscard]] std::optional<Error> find_other_branch(const Clone& clone, const Remote& remote,
                                                     const std::string& source, std::string_view override_option);

/// As `with_target`, but `--to-trunk` counts too. Throws `Failure` if the target is trunk by default only, and HEAD
/// belongs to another branch.
[[nodiscard]] Remote require_target(const Clone& clone, const Arguments& arguments, const Remote& remote);

/// Throws `Failure` if the target is a protected branch, and `head` would bring it another branch's landings.
void require_no_foreign_landings(const Clone& clone, const Remote& remote, const Oid& head);

}  // namespace ft::client
