#pragma once

#include "bench/commands/commands.hpp"

namespace ft::bench {

/// Replays a project's changes as an agent would make them that has fallen behind: it reads each file that it changes
/// and those that they import, through the real hook. Each change is made once with notices, and once without.
[[nodiscard]] Report replay_behind(const RunPaths& paths, const ReplaySettings& settings);

}  // namespace ft::bench
