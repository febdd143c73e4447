#pragma once

#include <string>
#include <string_view>

#include "hooks/checks/job.hpp"

namespace ft {

/// The result of a job, from how it ended, its masked `log`, and the archive of the files that it kept.
/// A pass takes an exit code of 0 and, if there is a report, at least one test that ran and none that failed.
[[nodiscard]] RunResult judge(const Job& job, const Execution& execution, std::string_view log,
                              const std::string& kept_path);

}  // namespace ft
