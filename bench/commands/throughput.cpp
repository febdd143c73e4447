#include <fmt/core.h>

#include "bench/commands/baseline.hpp"
#include "bench/commands/commands.hpp"
#include "bench/commands/load_cost.hpp"
#include "bench/commands/own_files.hpp"
#include "bench/drive/usage.hpp"

namespace ft::bench {
namespace {

void report_speed(Report& report, const LoadCost& cost, const Baseline& baseline) {
    const LoadResult& driven = cost.driven;
    const double rate = cost.rate();
    report.add("landings", "landings", driven.landings);
    report.add("seconds", "seconds", driven.seconds);
    report.add("landingsPerSecond", "landings a second", rate);
    report.add("baselinePerSecond", "baseline, landings a second", baseline.landings_per_second);
    report.add("rateRatio", "times the baseline's rate", rate / baseline.landings_per_second);
    report_waits_and_cpu(report, cost);
    report.add("baselineP50Ms", "baseline, median time of a push (ms)", baseline.median_ms);
    report.add("latencyRatio", "median as a share of the baseline's",
               percentile(driven.latencies_ms, 0.5) / baseline.median_ms);
}

void record_memory(Report& report, const Memory& memory) {
    report.series["residentMb"].push_back(memory.resident_megabytes);
    report.series["anonymousMb"].push_back(memory.anonymous_megabytes);
    report.series["childrenResidentMb"].push_back(memory.children_megabytes);
}

/// The last quarter's median over the second's. The first quarter is left to caches that are filling.
double drift(const std::vector<double>& series) {
    const auto quarter = [&](std::size_t number) {
        const std::size_t from = series.size() * (number - 1) / 4;
        const auto part = std::span(series).subspan(from, std::max<std::size_t>(1, series.size() * number / 4 - from));
        return percentile({part.begin(), part.end()}, 0.5);
    };
    return per(quarter(4), quarter(2));
}

void report_memory(Report& report, const Memory& last) {
    record_memory(report, last);
    const auto most = [&](const std::string& name) { return std::ranges::max(report.series[name]); };
    report.add("residentPeakMb", "server memory, resident peak (MB)", last.peak_megabytes);
    report.add("anonymousPeakMb", "server memory, anonymous peak (MB)", most("anonymousMb"));
    report.add("childrenPeakMb", "its git children, resident peak (MB)", most("childrenResidentMb"));
    report.add("residentDrift", "resident, last quarter over second", drift(report.series["residentMb"]));
    report.add("anonymousDrift", "anonymous, last quarter over second", drift(report.series["anonymousMb"]));
}

std::string describe_load(const ThroughputSettings& settings, const Layout& layout) {
    return fmt::format(
        "Load: {} agents{}, each with its own token and its own file among {}, one push in flight, never pulling. The "
        "client speaks receive-pack itself on keep-alive connections, and {}.",
        settings.agents, settings.rate > 0 ? fmt::format(" held to {} pushes a second", settings.rate) : "",
        layout.files,
        settings.advertise ? "asks for the ref advertisement before each push"
                           : "skips the ref advertisement (--advertise includes it)");
}

/// Rules of each sort, which cover every file that the agents write, and which none of them breaks.
std::string policy_for(const ThroughputSettings& settings) {
    constexpr std::array<std::string_view, 5> sorts{
        R"(forbid = 'console\.log{0}\(')", R"(forbid = '(?i)\b(fixme|hack){0}\b')",
        R"(forbid = 'export const \w+ = legacy{0}\(.*\);')", "forbid = 'oldName{0}'\nreplace = 'newName{0}'",
        "imports = ['left-pad-{0}']"};
    std::string policy = settings.danger ? "[review]\ndanger = true\n" : "";
    for (std::size_t rule = 0; rule < settings.rules; ++rule) {
        policy += fmt::format("[[rule]]\nid = 'rule-{}'\npaths = ['package-*/**/*.ts']\n{}\n", rule,
                              fmt::format(fmt::runtime(sorts.at(rule % sorts.size())), rule));
    }
    return policy;
}

double rate_without_policy(const RunPaths& paths, const ThroughputSettings& settings, const Layout& layout) {
    Server server(paths.gitd, paths.scratch / "unscreened");
    OwnFiles work(server, layout, settings.agents);
    const Pace pace{.seconds = settings.seconds, .pushes_per_second = settings.rate, .advertise = settings.advertise};
    const LoadCost cost = measure_load(server, work.agents(), work, pace);
    server.stop();
    return cost.rate();
}

}  // namespace

Report throughput(const RunPaths& paths, const ThroughputSettings& settings) {
    const Layout layout{std::max(Layout{}.files, settings.agents)};
    const Baseline baseline = measure_baseline(paths.scratch / "baseline", layout, settings.baseline_pushes);
    const std::string policy = policy_for(settings);
    const double unscreened_rate = policy.empty() ? 0 : rate_without_policy(paths, settings, layout);
    Server server(paths.gitd, paths.scratch / "server");
    OwnFiles work(server, layout, settings.agents, policy);

    Report report;
    Pace pace{.seconds = settings.seconds, .pushes_per_second = settings.rate, .advertise = settings.advertise};
    pace.every_second = [&, record_landings = record_each_second(report.series["landings"])](std::size_t landings) {
        record_landings(landings);
        record_memory(report, memory_of(server.process()));
    };
    const double bytes_before = bytes_under(server.data());
    const LoadCost cost = measure_load(server, work.agents(), work, pace);
    const LoadResult& driven = cost.driven;

    report_speed(report, cost, baseline);
    if (!policy.empty()) {
        report.add("unscreenedPerSecond", "landings a second with no policy", unscreened_rate);
        report.add("screenedRatio", "share of that rate which screening keeps", cost.rate() / unscreened_rate);
    }
    report.add("busy", "pushes refused as busy, and repeated", work.refused_as_busy());
    report_memory(report, memory_of(server.process()));
    if (settings.maintain) {
        const Stopwatch repacking;
        server.maintain();
        const double rate = per(driven.landings, driven.seconds + repacking.seconds());
        report.add("maintainSeconds", "the full repack (s)", repacking.seconds());
        report.add("maintainedRateRatio", "times the baseline's rate, with that counted",
                   rate / baseline.landings_per_second);
    }
    server.stop();
    report.add("diskBytes", settings.maintain ? "disk a landing, repacked (bytes)" : "disk a landing, as left (bytes)",
               per(bytes_under(server.data()) - bytes_before, driven.landings));

    report.add("audited", "landings audited", work.audit(server.bare_repository()));
    report.remarks = {describe_load(settings, layout), std::string(baseline_remark), std::string(audit_remark)};
    return report;
}

}  // namespace ft::bench
