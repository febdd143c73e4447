#include "bench/command_line.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "ft/error.hpp"

namespace ft::bench {

fs::path beside_this_program(std::string_view name) {
    return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

fs::path checked_program(const fs::path& path, std::string_view option, std::string_view remedy) {
    if (!fs::is_regular_file(path) || ::access(path.c_str(), X_OK) != 0) {
        throw Fault(fmt::format("there is no program at {}; {}, or name one with {}", path.string(), remedy, option));
    }
    return fs::absolute(path);
}

void CommandLine::run() const {
    const std::string name = app_->get_subcommands().front()->get_name();
    const Benchmark& benchmark = benchmarks_.at(name);
    const fs::path gitd = name == "merges" || name == "reads" ? fs::path{} : checked_program(gitd_, "--gitd");
    const fs::path against =
        against_.empty() ? fs::path{} : checked_program(against_, "--against", "build the other version's gitd");
    std::vector<Report> reports;
    while (reports.size() < runs_) {
        Report& report = reports.emplace_back(run_once(benchmark, gitd));
        if (!against.empty()) {
            report.against = run_once(benchmark, against).figures;
            report.remarks.push_back(
                fmt::format("This build is {}, and the other is {}.", gitd.string(), against.string()));
        }
    }
    fmt::print("{}", json_ ? to_json(name, reports) : to_table(reports));
}

CLI::App* CommandLine::add_subcommand(const std::string& name, const std::string& summary,
                                      const std::string& examples) {
    CLI::App* command = app_->add_subcommand(name, summary)->footer("Examples:\n" + examples);
    add_positive(command, "--runs", runs_, "Run this often, each on a new server, and report medians");
    command->add_flag("--json", json_, "Print JSON, with every run and its per-second series");
    command->add_option("--gitd", gitd_, "The server to run [the one beside ft-bench]")->type_name("PATH");
    command->add_option("--against", against_, "Another build's server, to run in turn with it and compare")
        ->type_name("PATH");
    command->add_option("--scratch", scratch_, "Where to work; its disk decides what a sync costs")
        ->check(CLI::ExistingDirectory)
        ->capture_default_str();
    command->add_flag("--keep", keep_, "Keep the files of a run that fails, and say where");
    return command;
}

Report CommandLine::run_once(const Benchmark& benchmark, const fs::path& gitd) const {
    const ScratchDirectory scratch(fs::absolute(scratch_));
    try {
        Report report = benchmark({gitd, scratch.path()});
        if (struct statfs disk{}; ::statfs(scratch_.c_str(), &disk) == 0 && disk.f_type == TMPFS_MAGIC) {
            report.remarks.push_back(fmt::format(
                "Warning: {} is held in memory, so syncs cost nothing. Name a real disk with --scratch.", scratch_));
        }
        return report;
    } catch (const std::exception&) {
        if (keep_) {
            const std::string kept = scratch.path().string() + "-kept";
            fs::rename(scratch.path(), kept);
            fmt::print(stderr, "ft-bench: the run's files are in {}\n", kept);
        }
        throw;
    }
}

}  // namespace ft::bench
