#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "bench/commands/report.hpp"
#include "gitd/os/files.hpp"

/// One function a benchmark. Each does one run, and throws `AuditFailure` if its audit fails.
namespace ft::bench {

/// What every run is given.
struct RunPaths {
    fs::path gitd;
    fs::path scratch;  ///< Empty, and the run's own.
};

struct ThroughputSettings {
    std::size_t agents = 64;
    double seconds = 10;
    double rate = 0;  ///< Pushes a second from all agents; 0 for no limit.
    bool advertise = false;
    bool maintain = false;
    std::size_t baseline_pushes = 200;
    std::size_t rules = 0;
    bool danger = false;
};

struct ChangesSettings {
    fs::path git_directory;  ///< Empty for a made-up project of `files` files.
    std::size_t files = 500;
    std::size_t agents = 64;
    double seconds = 10;
    std::size_t behind = 0;
    bool shared_names = false;
};

struct BranchesSettings {
    std::size_t agents = 32;
    double seconds = 10;
};

struct ClonesSettings {
    std::size_t files = 3000;
    std::size_t history = 2000;
    std::size_t clones = 10;
};

struct NeighboursSettings {
    double file_megabytes = 200;
    std::size_t commits = 1000;
    double screened_megabytes = 50;
    std::size_t usual_pushes = 100;
};

struct CrowdsSettings {
    std::size_t held = 5000;
    double seconds = 3;
    std::size_t tags = 10'000;
    std::size_t reads = 5000;
};

struct ReplaySettings {
    fs::path git_directory;
    std::string revision = "HEAD";
    std::size_t count = 400;
    std::size_t concurrent = 1;
    std::size_t behind = 0;  ///< If set, an agent makes each change this many landings behind.
};

struct MergesSettings {
    fs::path git_directory;
    std::string revision = "HEAD";
    std::size_t count = 200;
    bool all = false;  ///< Also merges whose sides share no file.
    bool list = false;
    fs::path save;
};

struct ReadsSettings {
    fs::path git_directory;
    std::string revision = "HEAD";
    std::size_t count = 400;
    std::size_t behind = 10;
    bool list = false;
};

struct CrashSettings {
    std::size_t kills = 200;
    std::size_t agents = 16;
    std::uint64_t seed = 0;  ///< 0 for a random one.
};

struct ContentionSettings {
    std::size_t agents = 1000;
    std::size_t tasks = 3000;
    double seconds_max = 600;
    bool leases = false;  ///< Each task is an intent, which an agent takes.
    bool no_turns = false;
    double thinking_ms = 0;  ///< For each attempt.
    std::size_t slow_agents = 0;
};

struct TakeSettings {
    std::size_t few = 1000;
    std::size_t many = 100'000;
    std::size_t takes = 1000;
};

struct GateSettings {
    std::size_t changes = 1000;
    std::size_t bad = 20;
    std::size_t runners = 4;
    std::size_t flaky_percent = 0;
    double suite_seconds = 2;
    std::size_t baseline_changes = 15;
};

struct UpstreamSettings {
    std::size_t agents = 200;
    double seconds = 120;
    std::size_t interval_seconds = 10;
    double rival_pause_seconds = 1;
};

struct ClusterSettings {
    std::size_t agents = 64;
    double seconds = 10;
    double fault_rate = 0;  ///< Pushes a second from all agents during the faults; 0 for no limit.
    fs::path nats_server;
};

struct StockClientsSettings {
    std::size_t agents = 32;
    double seconds = 20;
};

struct FetchSettings {
    std::size_t behind = 10;
    std::size_t fetches = 100;
    std::size_t history = 1000;
};

struct ScaleSettings {
    std::size_t files = 100'000;
    std::size_t history = 100'000;
    std::size_t flat_files = 10'000;
    std::size_t agents = 64;
    double seconds = 10;
    fs::path git_ft;
};

[[nodiscard]] Report throughput(const RunPaths& paths, const ThroughputSettings& settings);
[[nodiscard]] Report changes(const RunPaths& paths, const ChangesSettings& settings);
[[nodiscard]] Report branches(const RunPaths& paths, const BranchesSettings& settings);
[[nodiscard]] Report clones(const RunPaths& paths, const ClonesSettings& settings);
[[nodiscard]] Report neighbours(const RunPaths& paths, const NeighboursSettings& settings);
[[nodiscard]] Report crowds(const RunPaths& paths, const CrowdsSettings& settings);
[[nodiscard]] Report replay(const RunPaths& paths, const ReplaySettings& settings);
[[nodiscard]] Report merges(const RunPaths& paths, const MergesSettings& settings);
[[nodiscard]] Report reads(const RunPaths& paths, const ReadsSettings& settings);
[[nodiscard]] Report crash(const RunPaths& paths, const CrashSettings& settings);
[[nodiscard]] Report contention(const RunPaths& paths, const ContentionSettings& settings);
[[nodiscard]] Report take(const RunPaths& paths, const TakeSettings& settings);
[[nodiscard]] Report gate(const RunPaths& paths, const GateSettings& settings);
[[nodiscard]] Report upstream(const RunPaths& paths, const UpstreamSettings& settings);
[[nodiscard]] Report cluster(const RunPaths& paths, const ClusterSettings& settings);
[[nodiscard]] Report stock_clients(const RunPaths& paths, const StockClientsSettings& settings);
[[nodiscard]] Report fetch(const RunPaths& paths, const FetchSettings& settings);
[[nodiscard]] Report scale(const RunPaths& paths, const ScaleSettings& settings);

}  // namespace ft::bench
