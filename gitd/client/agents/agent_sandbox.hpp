#pragma once

#include <memory>

#include "gitd/client/clone.hpp"
#include "gitd/os/confinement.hpp"

namespace ft::client {

/// What the commands of `git ft work` may see of the machine.
struct SandboxSettings {
    enum class Mode {
        none,
        usual,   ///< All but credentials and temporary files, with no lasting writes.
        strict,  ///< The system's programs alone.
    };

    Mode mode = Mode::usual;
    std::vector<fs::path> readable;
    std::vector<fs::path> writable;
    std::vector<fs::path> programs;  ///< The programs, scripts and certificates that the commands are known to need.
    bool has_overlays = true;        ///< Bubblewrap can discard the writes to a directory here.
};

/// The sandbox of a command that works in `directory`, for the operator of `clone`.
[[nodiscard]] std::unique_ptr<Confinement> confine_agent(const SandboxSettings& sandbox, const Clone& clone,
                                                         const fs::path& directory);

/// Settles `sandbox.has_overlays`. Throws `Failure` unless bubblewrap can confine an agent here.
void try_confinement(SandboxSettings& sandbox, const Clone& clone);

/// The programs and scripts that a shell command names by their absolute paths.
[[nodiscard]] std::vector<fs::path> programs_named_in(std::string command);

/// The program of that name on `PATH`, and the package that it needs around it.
[[nodiscard]] std::vector<fs::path> files_of_program(const std::string& name);

}  // namespace ft::client
