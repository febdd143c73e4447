#pragma once

#include <string>

#include "ft/error.hpp"

namespace ft::app_helper {

/// Runs `script` with `$PORT`, and waits until something listens there. The app's output joins this program's. It ends
/// with the sandbox.
[[nodiscard]] Result<void> start_app(const std::string& script);

/// Hands the server sockets of the sandbox's network, until it or the app has gone.
[[nodiscard]] Result<void> relay_connections();

}  // namespace ft::app_helper
