#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ft/check.hpp"

namespace ft {

/// What the reports of one run say.
struct TestReport {
    TestCounts counts;
    std::vector<std::string> failing;  ///< The first few.
    std::string flaw;                  ///< Why a report cannot be believed, if one cannot.

    /// Takes in a file of JUnit XML or of TAP.
    void add(std::string_view name, std::string_view text);
};

/// Whether a log has a TAP plan, such as `1..4`, on a line of its own.
[[nodiscard]] bool has_tap_plan(std::string_view log);

}  // namespace ft
