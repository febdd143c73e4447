#include <random>

#include <fmt/core.h>

#include "bench/audit/repository.hpp"
#include "bench/commands/commands.hpp"
#include "bench/commands/load_cost.hpp"
#include "bench/drive/audit_failure.hpp"
#include "bench/drive/pack.hpp"
#include "bench/drive/stock_git.hpp"

namespace ft::bench {
namespace {

constexpr std::size_t pushed_files_max = 10;
constexpr std::size_t pushed_file_bytes = 2048;
constexpr std::size_t files_per_branch = 40;

/// Each agent commits on its own branch, and pushes that.
class OwnBranches final : public Workload {
public:
    OwnBranches(const Project& project, std::span<const Agent> agents) : project_(&project) {
        for (const Agent& agent : agents) {
            authors_.push_back({agent.name, {{}, project.commit, project.tree}});
        }
    }

    [[nodiscard]] bool proposes() const override { return false; }

    [[nodiscard]] std::optional<std::string> next_push(std::size_t agent) override {
        Author& author = authors_[agent];
        Files files;
        for (std::size_t left = 1 + random_() % pushed_files_max; left > 0; --left) {
            files.emplace(Path(fmt::format("work/file-{}.txt", author.files++ % files_per_branch)), random_text());
        }
        const LayeredObjects known(author.head.objects, project_->objects);
        Draft draft = draft_commit(known, author.head.commit, author.head.tree, files, {author.name, author.files},
                                   "Write some files");
        std::string push = encode_push(std::array{RefUpdate{author.ref(), author.acknowledged, draft.commit}},
                                       encode_pack(draft.objects.all(), known));
        author.head = std::move(draft);
        return push;
    }

    void answered(std::size_t agent, const Verdict& verdict) override {
        Author& author = authors_[agent];
        if (!verdict.accepted) {
            throw AuditFailure(fmt::format("{} was refused: {}: {}", author.ref(), verdict.code, verdict.message));
        }
        author.acknowledged = author.head.commit;
    }

    void audit(const fs::path& directory) const {
        const Repository repository(directory);
        for (const Author& author : authors_) {
            if (repository.ref(author.ref()) != author.acknowledged) {
                throw AuditFailure(fmt::format("{} is not where its last push left it", author.ref()));
            }
        }
        if (const Finished checked = Git(directory).attempt({"fsck", "--connectivity-only"}); checked.exit_code != 0) {
            throw AuditFailure("git fsck fails: " + checked.errors);
        }
    }

private:
    struct Author {
        std::string name;
        Draft head;
        Oid acknowledged;
        std::size_t files = 0;

        [[nodiscard]] std::string ref() const { return "refs/heads/agents/" + name + "/work"; }
    };

    /// It does not compress.
    std::string random_text() {
        std::array<std::uint64_t, pushed_file_bytes / sizeof(std::uint64_t)> words{};
        std::ranges::generate(words, std::ref(random_));
        return {reinterpret_cast<const char*>(words.data()), pushed_file_bytes};
    }

    const Project* project_;
    std::vector<Author> authors_;
    std::mt19937_64 random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run is to push the same.
};

}  // namespace

Report branches(const RunPaths& paths, const BranchesSettings& settings) {
    Server server(paths.gitd, paths.scratch / "server");
    const Project project = make_project(Layout{}.modules());
    server.import(project);
    const std::vector<Agent> agents = server.add_agents(settings.agents);
    OwnBranches work(project, agents);
    const LoadCost cost = measure_load(server, agents, work, {.seconds = settings.seconds});
    server.stop();
    work.audit(server.bare_repository());

    Report report;
    report.add("pushes", "pushes", cost.driven.landings);
    report.add("pushesPerSecond", "pushes a second", cost.rate());
    report_waits_and_cpu(report, cost);
    report.remarks = {fmt::format("Load: {} light clients, each pushing its own branch, with 1 to {} files of {} "
                                  "random bytes in each commit.",
                                  settings.agents, pushed_files_max, pushed_file_bytes),
                      "Audit passed: each branch is where its last push left it, and git finds its history whole."};
    return report;
}

}  // namespace ft::bench
