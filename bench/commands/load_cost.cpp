#include "bench/commands/load_cost.hpp"

#include <thread>

#include "bench/drive/usage.hpp"

namespace ft::bench {

LoadCost measure_load(const Server& server, std::span<const Agent> agents, Workload& work, const Pace& pace) {
    LoadGenerator generator(server, agents);
    const double server_before = family_cpu_seconds(server.process());
    const double client_before = own_cpu_seconds();
    LoadCost cost{generator.drive(work, pace)};
    cost.client_us = per((own_cpu_seconds() - client_before) * 1e6, cost.driven.landings);
    cost.server_us = per((family_cpu_seconds(server.process()) - server_before) * 1e6, cost.driven.landings);
    return cost;
}

void report_waits_and_cpu(Report& report, const LoadCost& cost) {
    const std::vector<double>& waits = cost.driven.latencies_ms;
    report.add("latencyP50Ms", "request to reply, median (ms)", percentile(waits, 0.5));
    report.add("latencyP90Ms", "request to reply, 90th percentile (ms)", percentile(waits, 0.9));
    report.add("latencyP99Ms", "request to reply, 99th percentile (ms)", percentile(waits, 0.99));
    report.add("latencyMaxMs", "request to reply, longest (ms)", percentile(waits, 1));
    report.add("serverCpuUs", "server CPU a push, with children (us)", cost.server_us);
    report.add("clientCpuUs", "client CPU a push (us)", cost.client_us);
    const double busy_cores = (cost.server_us + cost.client_us) * cost.rate() / 1e6;
    report.add("busyShare", "share of all cores that server and clients use",
               per(busy_cores, std::thread::hardware_concurrency()));
}

}  // namespace ft::bench
