#include <cstdio>

#include <sys/resource.h>

#include "bench/command_line.hpp"
#include "bench/drive/audit_failure.hpp"
#include "bench/drive/nats.hpp"
#include "bench/drive/wait.hpp"
#include "ft/error.hpp"

namespace ft::bench {
namespace {

constexpr int exit_wrong = 1;
constexpr int exit_could_not_run = 2;

void add_throughput(CommandLine& line) {
    const auto [command, settings] = line.add<ThroughputSettings>(
        "throughput", "Agents on their own files, against stock git: rate, latency, CPU, memory and disk",
        "  ft-bench throughput --seconds 60 --runs 5                    the sustained rate\n"
        "  ft-bench throughput --agents 1 --runs 5                      the time from request to landed\n"
        "  ft-bench throughput --agents 1000 --rate 1000 --seconds 600  memory over ten minutes\n"
        "  ft-bench throughput --rules 50 --runs 5                      what screening costs\n"
        "  ft-bench throughput --maintain                               disk after a full repack",
        throughput);
    add_positive(command, "--agents", settings->agents, "Agents, each with one push in flight");
    add_positive(command, "--seconds", settings->seconds, "How long they push");
    add_positive(command, "--rate", settings->rate, "Pushes a second from all of them; no limit if left out");
    add_positive(command, "--baseline-pushes", settings->baseline_pushes, "Pushes that the baseline times");
    command->add_flag("--advertise", settings->advertise,
                      "Ask for the ref advertisement before each push, as git does");
    command->add_flag("--maintain", settings->maintain, "Have the server repack in full before disk is measured");
    add_positive(command, "--rules", settings->rules, "Screen by this many rules, and compare with a run under none");
    command->add_flag("--danger", settings->danger, "The same for the danger checks");
}

void add_changes(CommandLine& line) {
    const auto [command, settings] = line.add<ChangesSettings>(
        "changes", "Changes as agents make them: three files written, 30 read, and three searches",
        "  ft-bench changes ~/src/hono --runs 5            on the files of a real TypeScript project\n"
        "  ft-bench changes ~/src/hono --shared-names      edits that make the server parse\n"
        "  ft-bench changes --agents 16 --behind 10000     an old base against a fresh one",
        changes);
    command->add_option("GIT_DIR", settings->git_directory, "A TypeScript project, which is only read [a made-up one]")
        ->check(CLI::ExistingDirectory);
    add_positive(command, "--files", settings->files, "Files in the made-up project");
    add_positive(command, "--agents", settings->agents, "Agents, each with one push in flight");
    add_positive(command, "--seconds", settings->seconds, "How long they push");
    add_positive(command, "--behind", settings->behind, "Compare a base this many landings old with a fresh one");
    command->add_flag("--shared-names", settings->shared_names, "Every edit removes and adds a use of one name");
}

void add_branches(CommandLine& line) {
    const auto [command, settings] =
        line.add<BranchesSettings>("branches", "Agents that each push their own branch, with 1 to 10 files of 2 KB",
                                   "  ft-bench branches --runs 5", branches);
    add_positive(command, "--agents", settings->agents, "Agents, each with one push in flight");
    add_positive(command, "--seconds", settings->seconds, "How long they push");
}

void add_clones(CommandLine& line) {
    const auto [command, settings] =
        line.add<ClonesSettings>("clones", "Server CPU for shallow, blobless and full clones while trunk moves",
                                 "  ft-bench clones --runs 5", clones);
    add_positive(command, "--files", settings->files, "Files in the project");
    add_positive(command, "--history", settings->history, "Landings before the first clone");
    add_positive(command, "--clones", settings->clones, "Clones of depth 1 to measure");
}

void add_neighbours(CommandLine& line) {
    const auto [command, settings] = line.add<NeighboursSettings>(
        "neighbours", "How long a small push waits beside a very large one, and the memory for the large one",
        "  ft-bench neighbours --runs 5", neighbours);
    add_positive(command, "--file-mb", settings->file_megabytes, "Size of the file that is merged");
    add_positive(command, "--commits", settings->commits, "Commits in the long proposal");
    add_positive(command, "--screened-mb", settings->screened_megabytes, "Size of the file for the danger checks");
    add_positive(command, "--usual-pushes", settings->usual_pushes, "Small pushes that give the usual wait");
}

void add_crowds(CommandLine& line) {
    const auto [command, settings] =
        line.add<CrowdsSettings>("crowds", "Many held proposals, tags or reads of lines, each against few",
                                 "  ft-bench crowds --runs 5", crowds);
    add_positive(command, "--held", settings->held, "Proposals that are held");
    add_positive(command, "--seconds", settings->seconds, "How long landings are measured, with and without them");
    add_positive(command, "--tags", settings->tags, "Tags in one push");
    add_positive(command, "--reads", settings->reads, "Reads of lines of one 5 MB file");
}

void add_replay(CommandLine& line) {
    const auto [command, settings] = line.add<ReplaySettings>(
        "replay", "Land a real project's first-parent changes with stock git, and compare the trees",
        "  ft-bench replay ~/src/project                  the last 400 changes, one at a time\n"
        "  ft-bench replay ~/src/project --concurrent 8   eight at a time from one base\n"
        "  ft-bench replay ~/src/project --behind 10      by an agent that has fallen behind",
        replay);
    command->add_option("GIT_DIR", settings->git_directory, "The project's repository, which is only read")
        ->required()
        ->check(CLI::ExistingDirectory);
    command->add_option("--until", settings->revision, "The last change")->type_name("REV")->capture_default_str();
    add_positive(command, "--count", settings->count, "Changes to replay, at most");
    add_positive(command, "--concurrent", settings->concurrent, "Consecutive changes to propose from one base");
    add_positive(command, "--behind", settings->behind, "Make each change this many landings behind, through the hook");
    command->get_option("--behind")->excludes("--concurrent");
}

void add_merges(CommandLine& line) {
    const auto [command, settings] = line.add<MergesSettings>(
        "merges", "Replay a real project's merge commits beside git, with the project's own result as the answer",
        "  ft-bench merges ~/src/project                    the last 200 whose sides share a file\n"
        "  ft-bench merges ~/src/project --list --save out  and each file that is returned or differs",
        merges);
    command->add_option("GIT_DIR", settings->git_directory, "The project's repository, which is only read")
        ->required()
        ->check(CLI::ExistingDirectory);
    command->add_option("--until", settings->revision, "The last commit")->type_name("REV")->capture_default_str();
    add_positive(command, "--count", settings->count, "Merges to replay, at most");
    command->add_flag("--all", settings->all, "Also replay merges whose sides share no file");
    command->add_flag("--list", settings->list, "Name each file that is returned, or lands unlike the project's");
    command->add_option("--save", settings->save, "Write every version of those files here")->type_name("DIR");
}

void add_reads(CommandLine& line) {
    const auto [command, settings] = line.add<ReadsSettings>(
        "reads", "Count how many of a real project's changes come back as stale, by each way of judging reads",
        "  ft-bench reads ~/src/project --list  the last 400 changes, each made ten landings behind", reads);
    command->add_option("GIT_DIR", settings->git_directory, "The project's repository, which is only read")
        ->required()
        ->check(CLI::ExistingDirectory);
    command->add_option("--until", settings->revision, "The last commit")->type_name("REV")->capture_default_str();
    add_positive(command, "--count", settings->count, "First-parent changes to replay");
    add_positive(command, "--behind", settings->behind, "Landings between a change's base and trunk");
    command->add_flag("--list", settings->list, "Name each read that is stale in one way and not in the next");
}

void add_crash(CommandLine& line) {
    const auto [command, settings] = line.add<CrashSettings>(
        "crash", "Kill the server at random under load, and check that nothing is lost or lands twice",
        "  ft-bench crash\n"
        "  ft-bench crash --kills 20 --keep   a short run that leaves the evidence if it fails",
        crash);
    add_positive(command, "--kills", settings->kills, "SIGKILLs, each followed by a restart and an audit");
    add_positive(command, "--agents", settings->agents, "Agents, each with one push in flight");
    add_positive(command, "--seed", settings->seed, "Decides the delays before the kills; random if left out");
}

void add_contention(CommandLine& line) {
    const auto [command, settings] =
        line.add<ContentionSettings>("contention", "Many agents on ten hot files, redoing what is returned",
                                     "  ft-bench contention --runs 5\n"
                                     "  ft-bench contention --leases\n"
                                     "  ft-bench contention --think 50 --slow 30\n"
                                     "  ft-bench contention --agents 100 --tasks 300",
                                     contention);
    add_positive(command, "--agents", settings->agents, "Agents, each with one task at a time");
    add_positive(command, "--tasks", settings->tasks, "Tasks: a third each of insertions, increments and copies");
    add_positive(command, "--give-up", settings->seconds_max,
                 "Seconds after which a task that has not landed is a failure");
    command->add_flag("--leases", settings->leases, "Make each task an intent, which an agent takes");
    command->add_flag("--no-turns", settings->no_turns, "Turn turns off in the policy");
    add_positive(command, "--think", settings->thinking_ms, "Milliseconds that each attempt takes an agent");
    add_positive(command, "--slow", settings->slow_agents, "Agents that take 20 times as long");
    command->get_option("--slow")->needs("--think");
}

void add_take(CommandLine& line) {
    const auto [command, settings] = line.add<TakeSettings>(
        "take", "The time of a take among many open intents, against few", "  ft-bench take --runs 5", take);
    add_positive(command, "--few", settings->few, "Open intents in the small case");
    add_positive(command, "--many", settings->many, "Open intents in the large case");
    add_positive(command, "--takes", settings->takes, "Takes to time in each");
}

void add_gate(CommandLine& line) {
    const auto [command, settings] =
        line.add<GateSettings>("gate", "Changes that are tested together before they land, against one at a time",
                               "  ft-bench gate --runs 5", gate);
    add_positive(command, "--changes", settings->changes, "Changes that wait");
    add_positive(command, "--bad", settings->bad, "How many of them fail the suite");
    add_positive(command, "--runners", settings->runners, "Runs at once");
    add_positive(command, "--flaky-percent", settings->flaky_percent, "How many of 100 runs fail by chance");
    add_positive(command, "--suite-seconds", settings->suite_seconds, "How long the suite takes");
    add_positive(command, "--baseline-changes", settings->baseline_changes, "Changes that are tested one at a time");
}

void add_upstream(CommandLine& line) {
    const auto [command, settings] = line.add<UpstreamSettings>(
        "upstream", "Landing through another host with few pushes, while someone else pushes there too",
        "  ft-bench upstream --runs 3", upstream);
    add_positive(command, "--agents", settings->agents, "Agents that push at once");
    add_positive(command, "--seconds", settings->seconds, "How long they start new pushes");
    add_positive(command, "--interval", settings->interval_seconds, "Seconds between pushes to the upstream");
    add_positive(command, "--rival-pause", settings->rival_pause_seconds, "Seconds between the other client's pushes");
}

void add_cluster(CommandLine& line) {
    const auto [command, settings] = line.add<ClusterSettings>(
        "cluster", "Three nodes on three NATS servers: the rate against one server's, and failures under load",
        "  ft-bench cluster --runs 5\n"
        "  ft-bench cluster --agents 8 --seconds 1 --keep   a short run that leaves the evidence if it fails",
        [](const RunPaths& paths, ClusterSettings chosen) {
            chosen.nats_server = checked_program(chosen.nats_server.empty() ? find_nats_server() : chosen.nats_server,
                                                 "--nats-server", "install the package nats-server");
            return cluster(paths, chosen);
        });
    add_positive(command, "--agents", settings->agents, "Agents, each with one push in flight");
    add_positive(command, "--seconds", settings->seconds, "How long each rate is measured");
    add_positive(command, "--fault-rate", settings->fault_rate,
                 "Pushes a second during the faults; no limit if left out");
    command->add_option("--nats-server", settings->nats_server, "The NATS server to run [on PATH, or in /usr/sbin]")
        ->type_name("PATH");
}

void add_stock_clients(CommandLine& line) {
    const auto [command, settings] = line.add<StockClientsSettings>(
        "stock-clients", "Real git processes, against a bare repository with the pull-rebase-push loop",
        "  ft-bench stock-clients --runs 5\n"
        "  ft-bench stock-clients --agents 8 --seconds 5",
        stock_clients);
    add_positive(command, "--agents", settings->agents, "Clones that commit and push at once");
    add_positive(command, "--seconds", settings->seconds, "How long each side runs");
}

void add_fetch(CommandLine& line) {
    const auto [command, settings] =
        line.add<FetchSettings>("fetch", "Server CPU for a fetch that is a little behind, against git upload-pack",
                                "  ft-bench fetch --runs 5\n"
                                "  ft-bench fetch --behind 100",
                                fetch);
    add_positive(command, "--behind", settings->behind, "Landings between fetches");
    add_positive(command, "--fetches", settings->fetches, "Fetches to measure");
    add_positive(command, "--history", settings->history, "Landings before the first of them");
}

void add_scale(CommandLine& line) {
    const auto [command, settings] = line.add<ScaleSettings>(
        "scale", "A large repository and a flat directory against a small one; restart, disk and verify",
        "  ft-bench scale --runs 5\n"
        "  ft-bench scale --files 10000 --history 10000 --seconds 3",
        [](const RunPaths& paths, ScaleSettings chosen) {
            if (const fs::path own = paths.gitd.parent_path() / "git-ft"; chosen.git_ft.empty()) {
                chosen.git_ft = fs::exists(own) ? own : beside_this_program("git-ft");
            }
            chosen.git_ft = checked_program(chosen.git_ft, "--git-ft");
            return scale(paths, chosen);
        });
    add_positive(command, "--files", settings->files, "Files in the large case");
    add_positive(command, "--history", settings->history, "Earlier landings in the large case");
    add_positive(command, "--flat-files", settings->flat_files, "Files in the flat directory");
    add_positive(command, "--agents", settings->agents, "Agents, each with one push in flight");
    add_positive(command, "--seconds", settings->seconds, "How long each case is measured");
    command->add_option("--git-ft", settings->git_ft, "The client to time [beside the server, or else ft-bench]")
        ->type_name("PATH");
}

/// A thousand agents need more descriptors than a shell usually allows.
void raise_descriptor_limit() {
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int run_program(int count, char** arguments) {
    CLI::App app("Starts a real gitd on loopback, with sync and signing on, measures it, and audits what it stored.",
                 "ft-bench");
    app.set_version_flag("--version", "ft-bench " FT_VERSION);
    app.require_subcommand(0, 1);
    app.footer(
        "Examples:\n"
        "  ft-bench throughput\n"
        "  ft-bench contention --runs 5 --json\n"
        "  ft-bench replay -h\n\n"
        "Exits with 0 if the audit passes, 1 if trunk, the notes or a reply is wrong, and 2 if it could not run.");
    CommandLine line(app);
    for (const auto add : {add_throughput, add_changes, add_branches, add_clones, add_neighbours, add_crowds,
                           add_replay, add_merges, add_reads, add_crash, add_contention, add_take, add_gate,
                           add_upstream, add_cluster, add_stock_clients, add_fetch, add_scale}) {
        add(line);
    }
    try {
        app.parse(count, arguments);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exit_could_not_run;
    }
    if (app.get_subcommands().empty()) {
        fmt::print(stderr, "{}", app.help());
        return exit_could_not_run;
    }
    defer_interrupts();
    raise_descriptor_limit();
    line.run();
    return 0;
}

}  // namespace
}  // namespace ft::bench

int main(int count, char** arguments) {
    try {
        return ft::bench::run_program(count, arguments);
    } catch (const ft::bench::AuditFailure& failure) {
        std::fprintf(stderr, "ft-bench: audit failed: %s\n", failure.what());
        return ft::bench::exit_wrong;
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "ft-bench: %s\n", failure.what());
        return ft::bench::exit_could_not_run;
    }
}
