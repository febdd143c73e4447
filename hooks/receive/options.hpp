#pragma once

#include <span>
#include <string>

#include "ft/outcome.hpp"

namespace ft {

/// Reads the options of a push by someone with `role`. Anything unknown or malformed is refused, never passed over.
[[nodiscard]] Refusable<Options> parse_options(std::span<const std::string> given, Role role);

}  // namespace ft
