#pragma once

#include <functional>

#include "gitd/checks/settings.hpp"
#include "gitd/os/file_cache.hpp"
#include "hooks/checks/job.hpp"

namespace ft {

/// Runs a job's set-up, unless `cache` has what that makes, and then its command. `directory` has the job's inputs,
/// and gets its outputs.
/// The command, but not its set-up, has `channel` as descriptor 3.
[[nodiscard]] Execution execute(const Job& job, const fs::path& directory, const SandboxSettings& settings,
                                const FileCache& cache, const std::function<bool()>& abandon,
                                const Descriptor& channel = {});

}  // namespace ft
