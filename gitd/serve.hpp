#pragma once

#include "gitd/config.hpp"

namespace ft {

/// Runs a server until SIGTERM or SIGINT, then finishes the cycles in flight and brings the bare repositories up to
/// date.
[[nodiscard]] Result<void> serve(const ServerConfig& config);

}  // namespace ft
