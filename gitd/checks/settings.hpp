#pragma once

#include <string>
#include <vector>

#include "gitd/os/files.hpp"

namespace ft {

/// What a check sees of the machine that runs it, beside the system's programs and libraries.
struct SandboxSettings {
    std::vector<fs::path> mounts;  ///< Read only, each at its own path.
    std::string path = "/usr/local/bin:/usr/bin:/bin";
    std::vector<fs::path> hidden;        ///< Even if they lie in what is mounted.
    std::vector<std::string> variables;  ///< Each is `NAME=value`.
};

/// The `[checks]` table of the server's config.
struct CheckSettings {
    bool local = true;  ///< If false, only runners run checks.
    bool setup_network = false;
    SandboxSettings sandbox;
};

}  // namespace ft
