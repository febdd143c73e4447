#pragma once

#include <string_view>

namespace ft {

/// What the server and gitd-app, its helper in the sandbox, expect of each other.
namespace app_protocol {

/// The sandbox has a network of its own, so every app gets the same port.
inline constexpr int port = 8000;
inline constexpr std::string_view screenshots = "screenshots";
/// Starts the helper's last line, which completes a sentence that starts with the check's name.
inline constexpr std::string_view result_prefix = "The check ";
/// The browser did not start, which says nothing about the app.
inline constexpr int exit_without_browser = 69;
/// For a preview. The helper sends one byte here once the app listens, and answers each byte with a new socket of the
/// sandbox's network.
inline constexpr int channel = 3;

}  // namespace app_protocol

}  // namespace ft
