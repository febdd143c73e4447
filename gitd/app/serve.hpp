#pragma once

#include <csignal>

#include "gitd/app/config_follower.hpp"

namespace ft {

/// Blocks the signals that stop the server, in this thread and in all that it starts, and returns them.
sigset_t take_over_signals();

/// Runs a server until SIGTERM or SIGINT, then finishes the cycles in flight and brings the bare repositories up to
/// date. With `read_again`, it takes up each change to `config.file`.
[[nodiscard]] Result<void> serve(const ServerConfig& config, ConfigReader read_again = {});

}  // namespace ft
