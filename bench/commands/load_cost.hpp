#pragma once

#include "bench/commands/report.hpp"
#include "bench/drive/load_generator.hpp"

namespace ft::bench {

/// A load, with the CPU that it took for each accepted push.
struct LoadCost {
    LoadResult driven;
    double server_us = 0;  ///< With its children.
    double client_us = 0;

    [[nodiscard]] double rate() const { return per(driven.landings, driven.seconds); }
};

/// Has `agents` push to `server`. Connecting them is not counted.
[[nodiscard]] LoadCost measure_load(const Server& server, std::span<const Agent> agents, Workload& work,
                                    const Pace& pace);

/// Adds the waits for an answer, and the CPU.
void report_waits_and_cpu(Report& report, const LoadCost& cost);

}  // namespace ft::bench
