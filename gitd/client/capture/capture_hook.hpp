#pragma once

#include <filesystem>

namespace ft::client {

/// Records the tool call that standard input tells of, and prints the next notice for its agent, if one is waiting.
/// It never fails, and never waits for the network. `git_ft` is the program that it starts as the follower.
void run_capture_hook(const std::filesystem::path& git_ft);

}  // namespace ft::client
