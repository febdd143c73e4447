#pragma once

#include <cstdint>
#include <string>

namespace ft::app_helper {

struct TourResult {
    int exit_code = 0;
    std::string summary;  ///< Completes a sentence that starts with the check's name.
};

/// Uses the running app in a browser, and prints each step. A `p95_ms_max` of 0 is no bound.
[[nodiscard]] TourResult tour_app(std::uint64_t p95_ms_max);

}  // namespace ft::app_helper
