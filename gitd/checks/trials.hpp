#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "ft/check.hpp"
#include "ft/error.hpp"

namespace ft {

/// The latest trials: runs that an admin has asked for, of checks that are in no policy yet. They are only in memory.
/// Safe to call from any thread.
class Trials {
public:
    /// Fails while too many are running.
    [[nodiscard]] Result<void> add(const std::string& repository, Run run);
    void end(RunId id, RunResult result);
    [[nodiscard]] std::optional<Run> find(const std::string& repository, RunId id) const;

private:
    struct Trial {
        std::string repository;
        Run run;
    };

    mutable std::mutex mutex_;
    std::deque<Trial> trials_;
};

}  // namespace ft
