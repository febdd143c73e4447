#pragma once

#include <functional>

#include "gitd/checks/settings.hpp"
#include "hooks/checks/job.hpp"

namespace ft {

/// One command, sealed in by bubblewrap: a user of no rights, no network, and nothing to write but memory.
struct SealedCommand {
    enum class Keeps { named_files, everything };

    const Job* job;
    std::string command;
    bool has_network = false;
    std::vector<fs::path> inputs;  ///< Archives, unpacked in order.
    Keeps keeps = Keeps::named_files;
    fs::path output;  ///< Gets an archive of what it keeps.
    NewFile* log;
};

/// Parks the thread until the command has ended, has passed a limit, or `abandon` says so. Nothing of it lives on.
[[nodiscard]] Execution run_sealed(const SealedCommand& sealed, const SandboxSettings& settings,
                                   const std::function<bool()>& abandon);

}  // namespace ft
