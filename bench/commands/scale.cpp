#include <fmt/core.h>

#include "bench/commands/commands.hpp"
#include "bench/commands/load_cost.hpp"
#include "bench/commands/own_files.hpp"
#include "bench/drive/audit_failure.hpp"
#include "bench/drive/stock_git.hpp"
#include "bench/drive/usage.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree.hpp"

namespace ft::bench {
namespace {

constexpr std::size_t small_files = 1000;
constexpr int hash_repeats = 50;

/// One repository under the own-files load, reported under its name.
class Case {
public:
    Case(const RunPaths& paths, const ScaleSettings& settings, std::string name, const Layout& layout, Report& report)
        : settings_(&settings),
          name_(std::move(name)),
          report_(&report),
          home_(paths.scratch / name_),
          server_(paths.gitd, home_),
          work_(server_, layout, settings.agents) {}

    /// Spreads the earlier landings over the project, and times `git ft verify --all` on a clone of them.
    void make_and_verify_history() {
        // The earlier landings leave half of the files untouched, for the landings that are measured.
        work_.move_on_after(2);
        LoadGenerator(server_, work_.agents()).drive(work_, {.pushes = settings_->history});
        const Git clone = Git::bare_client(home_ / "clone.git");
        const Stopwatch cloning;
        clone.fetch_trunk_and_notes(server_.url(server_.owner_token()));
        add("EarlierLandings", "earlier landings", work_.acknowledged());
        add("CloneSeconds", "cloning them with their notes (s)", cloning.seconds());
        server_.stop();
        add("VerifySeconds", "git ft verify --all on them (s)", time_verify(clone.directory()));
        add("RestartSeconds", "restart after SIGTERM, to the first landing (s)", time_restart());
    }

    /// Returns the server's CPU a landing.
    double measure() {
        work_.move_on_after(1);
        const LoadCost cost = measure_load(server_, work_.agents(), work_, {.seconds = settings_->seconds});
        add("PerSecond", "landings a second", cost.rate());
        add("CpuUs", "server CPU a landing, with children (us)", cost.server_us);
        add("ResidentPeakMb", "server memory, resident peak (MB)", memory_of(server_.process()).peak_megabytes);
        return cost.server_us;
    }

    /// What the web view's pages ask for. Returns the time once the server has read its feed.
    double time_pages() {
        const auto load_ms = [&] {
            const Stopwatch loading;
            for (const std::string& call :
                 {std::string("status"), std::string("activity"), std::string("landings?limit=50"),
                  fmt::format("landings?limit=50&cursor={}", work_.acknowledged() / 2), std::string("files"),
                  "why?line=1&path=" + Layout{}.path_of(0).str()}) {
                server_.get(call);
            }
            return loading.seconds() * 1e3;
        };
        add("FirstPagesMs", "the web view's calls, the first time (ms)", load_ms());
        const double later = load_ms();
        add("PagesMs", "the web view's calls, again (ms)", later);
        return later;
    }

    void kill_and_restart() {
        server_.kill();
        add("RecoverySeconds", "restart after SIGKILL, to the first landing (s)", time_restart());
    }

    /// A landing's id covers its whole directory, so no server can hash less than that.
    void time_hashing(const Path& directory) {
        const Project& project = work_.project();
        const ObjectPtr tree = project.objects.find(Trees(project.objects).find(project.tree, directory).id);
        const auto time_us = [&](const auto& hash) {
            const Stopwatch hashing;
            for (int repeat = 0; repeat < hash_repeats; ++repeat) {
                ensure(static_cast<bool>(hash(ObjectType::tree, tree->data)), "a tree can be hashed");
            }
            return hashing.seconds() * 1e6 / hash_repeats;
        };
        add("TreeBytes", "size of the directory's tree (bytes)", tree->data.size());
        add("CheckedHashUs", "hashing the pushed tree, collision-checked (us)", time_us(hash_foreign_object));
        add("HashUs", "hashing the landed tree (us)", time_us(hash_object));
    }

    void repack_and_audit() {
        server_.maintain();
        server_.stop();
        const std::size_t landings = work_.audit(server_.bare_repository());
        add("DiskBytes", "disk a landing, repacked (bytes)", per(bytes_under(server_.data()), landings));
        add("Audited", "landings audited", landings);
        fs::remove_all(home_);
    }

private:
    template <typename Number>
    void add(const std::string& key, std::string_view label, Number value) {
        report_->add(name_ + key, fmt::format("{}: {}", name_, label), value);
    }

    /// Goes on to a landing, so that nothing left for the first request is missed.
    double time_restart() {
        const Stopwatch restart;
        server_.start();
        LoadGenerator generator(server_, std::span(work_.agents()).first(1));
        while (generator.drive(work_, {.pushes = 1}).landings == 0) {
        }
        return restart.seconds();
    }

    [[nodiscard]] double time_verify(const fs::path& clone) const {
        const fs::path keys = home_ / "keys.json";
        NewFile(keys).write(encode_keys(server_.keys()));
        const Stopwatch verifying;
        const Finished verified = run({{settings_->git_ft, "verify", "--all", "--keys", keys}, clone, {}, true});
        const std::string said = verified.output + verified.errors;
        if (verified.exit_code == 1) {
            throw AuditFailure("git ft verify --all fails:\n" + said);
        }
        if (verified.exit_code != 0) {
            throw Fault("git ft verify --all could not check:\n" + said);
        }
        return verifying.seconds();
    }

    const ScaleSettings* settings_;
    std::string name_;
    Report* report_;
    fs::path home_;
    Server server_;
    OwnFiles work_;
};

}  // namespace

Report scale(const RunPaths& paths, const ScaleSettings& settings) {
    Report report;
    Case small(paths, settings, "small", {std::min(small_files, settings.files)}, report);
    const double small_cpu_us = small.measure();
    const double small_pages_ms = small.time_pages();
    small.repack_and_audit();

    Case large(paths, settings, "large", {settings.files}, report);
    large.make_and_verify_history();
    report.add("largeCpuRatio", "large: times the small case's CPU", large.measure() / small_cpu_us);
    report.add("largePagesRatio", "large: times the small case's calls", large.time_pages() / small_pages_ms);
    large.kill_and_restart();
    large.repack_and_audit();

    Case flat(paths, settings, "flat", {settings.flat_files, true}, report);
    report.add("flatCpuRatio", "flat: times the small case's CPU", flat.measure() / small_cpu_us);
    flat.time_hashing(Layout{.flat = true}.path_of(0).parent());
    flat.repack_and_audit();

    report.remarks = {
        fmt::format("Load: {} light clients, each moving on to another file after every landing while its share has "
                    "one left, for {} s a case. Small has {} files and large {}, "
                    "both under two levels of directories; flat has {} in one directory.",
                    settings.agents, settings.seconds, std::min(small_files, settings.files), settings.files,
                    settings.flat_files),
        "Disk is the whole data directory over its landings, with the first commit and the pushed originals that "
        "have yet to expire, and so an upper bound.",
        std::string(audit_remark)};
    return report;
}

}  // namespace ft::bench
