#pragma once

#include <cstdint>

#include "gitd/os/files.hpp"

/// What processes and directories cost, as Linux accounts for it.
namespace ft::bench {

inline constexpr double bytes_per_megabyte = 1e6;

/// User and system time of a process and all its descendants, running or ended. The descendants' part comes in
/// ticks of 10 ms.
[[nodiscard]] double family_cpu_seconds(pid_t process);

/// Of gitd's threads that write landings into the bare repository and compact, which no request sets going.
[[nodiscard]] double upkeep_cpu_seconds(pid_t process);

[[nodiscard]] double own_cpu_seconds();

/// Of the children that this process has waited for.
[[nodiscard]] double ended_children_cpu_seconds();

struct Memory {
    double resident_megabytes = 0;
    double anonymous_megabytes = 0;  ///< The resident part that is not a mapped file, and so cannot be dropped.
    double peak_megabytes = 0;
    double children_megabytes = 0;  ///< Resident in descendants, such as a repack.
};

[[nodiscard]] Memory memory_of(pid_t process);

/// The sizes of all files below `directory`.
[[nodiscard]] double bytes_under(const fs::path& directory);

}  // namespace ft::bench
