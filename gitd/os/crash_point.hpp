#pragma once

#include <csignal>
#include <cstdlib>
#include <string_view>

namespace ft {

/// Names a step after which recovery must work. A server started with `FT_CRASH_AT=<step>` kills itself there.
inline void crash_point(std::string_view step) {
    static const char* const chosen = std::getenv("FT_CRASH_AT");
    if (chosen != nullptr && step == chosen) {
        std::raise(SIGKILL);
    }
}

}  // namespace ft
