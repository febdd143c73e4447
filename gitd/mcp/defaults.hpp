#pragma once

#include <optional>
#include <string>

#include "gitd/host/catalog.hpp"

namespace ft {

/// What a call means where it names no repository or no branch.

/// The one repository that the caller can reach. Throws `CallFailed` unless there is exactly one.
[[nodiscard]] std::string only_repository(const Catalog& catalog, const std::optional<Caller>& caller);

/// The branch of the one intent that the caller holds. Empty, for trunk, in any other case.
[[nodiscard]] std::string branch_of_held_intent(Repository& repository, const std::optional<Caller>& caller);

}  // namespace ft
