#pragma once

#include <cstdint>

#include <sys/types.h>

namespace ft {

/// The bytes of memory and swap that all descendants of `process` use, apart from files that they map.
/// A control group would be exact, but an unprivileged server has none to use; and a limit on address space breaks
/// Node.js, Chromium and sanitizers, which reserve terabytes.
[[nodiscard]] std::uint64_t memory_below(pid_t process);

}  // namespace ft
