#include <fmt/core.h>

#include "bench/commands/agent_changes.hpp"
#include "bench/commands/commands.hpp"
#include "bench/commands/load_cost.hpp"
#include "bench/drive/source_files.hpp"
#include "bench/drive/usage.hpp"

namespace ft::bench {
namespace {

constexpr std::size_t history_agents_max = 1000;

void measure_full_load(Server& server, AgentChanges& work, const ChangesSettings& settings, Report& report) {
    const Pace pace{.seconds = settings.seconds, .every_second = record_each_second(report.series["landings"])};
    const LoadCost cost = measure_load(server, work.bring_in(settings.agents), work, pace);
    report.add("landings", "landings", cost.driven.landings);
    report.add("landingsPerSecond", "landings a second", cost.rate());
    report_waits_and_cpu(report, cost);
    report.add("residentPeakMb", "server memory, resident peak (MB)", memory_of(server.process()).peak_megabytes);
}

/// The server's CPU a landing, in rounds of one push from each agent. With `is_fresh`, each round starts from trunk.
double cpu_us_in_rounds(Server& server, AgentChanges& work, std::span<const Agent> agents, double seconds,
                        bool is_fresh) {
    LoadGenerator generator(server, agents);
    const double cpu_before = family_cpu_seconds(server.process());
    std::size_t landings = 0;
    for (const Stopwatch clock; landings == 0 || clock.seconds() < seconds;) {
        // Both cases make the call, so that it counts for neither.
        const Oid tip = Oid::from_hex(read_field(server.get("status"), "trunk")).value();
        if (is_fresh) {
            work.start_from(tip);
        }
        landings += generator.drive(work, {.pushes = agents.size()}).landings;
    }
    return per((family_cpu_seconds(server.process()) - cpu_before) * 1e6, landings);
}

void compare_bases(Server& server, AgentChanges& work, const ChangesSettings& settings, Report& report) {
    if (work.room_for_agents() <= settings.agents) {
        throw Fault("the agents' files leave none for the earlier landings; ask for fewer agents");
    }
    const std::size_t others = std::min(work.room_for_agents() - settings.agents, history_agents_max);
    LoadGenerator(server, work.bring_in(others, false)).drive(work, {.pushes = settings.behind});
    const std::vector<Agent> agents = work.bring_in(settings.agents);
    const double old_us = cpu_us_in_rounds(server, work, agents, settings.seconds / 2, false);
    const double fresh_us = cpu_us_in_rounds(server, work, agents, settings.seconds / 2, true);
    report.add("movedFiles", "files that the earlier landings changed",
               std::min(others, settings.behind) * AgentChanges::written_files);
    report.add("oldCpuUs", "server CPU a landing from the old base (us)", old_us);
    report.add("freshCpuUs", "server CPU a landing from a fresh base (us)", fresh_us);
    report.add("oldRatio", "the old base's over the fresh one's", per(old_us, fresh_us));
}

}  // namespace

Report changes(const RunPaths& paths, const ChangesSettings& settings) {
    Server server(paths.gitd, paths.scratch / "server");
    AgentChanges work(
        server, settings.git_directory.empty() ? made_up_files(settings.files) : real_files(settings.git_directory),
        settings.shared_names);
    Report report;
    (settings.behind > 0 ? compare_bases : measure_full_load)(server, work, settings, report);
    server.stop();
    report.add("audited", "landings audited", work.audit());
    report.remarks = {
        fmt::format("Load: {} light clients on a project of {} files. Each change replaces a definition in each of "
                    "its agent's {} TypeScript files, {}, and has {} captured reads and {} searches.",
                    settings.agents, work.project_files(), AgentChanges::written_files,
                    settings.shared_names ? "all of which use one name" : "under a name of its own",
                    AgentChanges::read_files, AgentChanges::searches),
        std::string(audit_remark)};
    return report;
}

}  // namespace ft::bench
