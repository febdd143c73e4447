#include <map>
#include <unordered_set>

#include <fmt/core.h>

#include "bench/audit/replies.hpp"
#include "bench/audit/wrong.hpp"
#include "bench/commands/commands.hpp"
#include "bench/commands/hot_files.hpp"
#include "bench/drive/pack.hpp"
#include "bench/drive/push.hpp"
#include "bench/drive/stock_git.hpp"
#include "bench/drive/swarm.hpp"
#include "bench/drive/usage.hpp"
#include "notes/git/commit.hpp"

namespace ft::bench {
namespace {

/// The one copy of trunk that all agents read, kept up with stock `git fetch`.
class Mirror final : public Objects {
public:
    Mirror(const fs::path& directory, std::string url)
        : git_(Git::bare_client(directory)), repository_(directory), url_(std::move(url)) {
        // Unpacking costs a file an object, which is more than the rest of a fetch.
        git_.run({"config", "fetch.unpackLimit", "1"});
        fetch();
    }

    /// Fetches unless trunk here already has `commit`.
    void catch_up_with(const Oid& commit) {
        if (commit && !commits_.contains(commit)) {
            fetch();
            if (!commits_.contains(commit)) {
                throw Wrong(fmt::format("a reply named trunk {}, but a later fetch lacks it", commit.hex()));
            }
        }
    }

    [[nodiscard]] ObjectPtr find(const Oid& id) const override {
        ObjectPtr& object = read_since_fetch_[id];
        return object ? object : object = repository_.find(id);
    }

    [[nodiscard]] const Oid& tip() const { return tip_; }
    [[nodiscard]] std::size_t fetches() const { return fetches_; }

private:
    void fetch() {
        git_.run({"fetch", "--quiet", url_, fmt::format("{0}:{0}", trunk_ref)});
        ++fetches_;
        read_since_fetch_.clear();
        tip_ = repository_.ref(trunk_ref);
        for (Oid id = tip_; id && commits_.insert(id).second;) {
            id = read_commit(repository_, id).first_parent();
        }
    }

    Git git_;
    Repository repository_;
    std::string url_;
    Oid tip_;
    std::unordered_set<Oid> commits_;
    mutable std::unordered_map<Oid, ObjectPtr> read_since_fetch_;
    std::size_t fetches_ = 0;
};

/// Each agent takes the next task, and redoes it on the mirror's trunk until it lands.
class Contenders final : public Workload {
public:
    Contenders(Mirror& mirror, std::span<const Agent> agents, std::span<const Task> tasks)
        : mirror_(&mirror), agents_(agents), untaken_(tasks), states_(agents.size()) {}

    std::optional<std::string> next_push(std::size_t agent) override {
        State& state = states_[agent];
        if (state.task == nullptr) {
            if (untaken_.empty()) {
                return std::nullopt;
            }
            state = {&untaken_.front(), {}, state.last_seen_trunk, 0, {}};
            untaken_ = untaken_.subspan(1);
        }
        mirror_->catch_up_with(state.last_seen_trunk);
        const Task& task = *state.task;
        const Oid tree = read_commit(*mirror_, mirror_->tip()).tree;
        const Draft draft = draft_commit(
            *mirror_, mirror_->tip(), tree, {{task.target(), task.perform(text_of(*mirror_, tree, task.source()))}},
            {agents_[agent].name, task.number + 1}, fmt::format("Do task {}", task.number));
        state.commit = draft.commit;
        ++state.attempts;
        const std::vector options{"read=" + task.source().str()};
        return encode_push(proposal_ref, draft.commit, encode_pack(draft.objects.all(), *mirror_), options);
    }

    void answered(std::size_t agent, const Verdict& verdict) override {
        State& state = states_[agent];
        state.last_seen_trunk = verdict.trunk;
        if (verdict.accepted) {
            pushes_.push_back({state.commit, verdict.landed, agents_[agent].name, {}});
            task_of_.emplace(state.commit, std::exchange(state.task, nullptr));
            attempts_.push_back(static_cast<double>(state.attempts));
            waits_seconds_.push_back(state.taken.seconds());
        } else if (verdict.calls_for_redo() || verdict.code == "busy") {
            ++refusals_[verdict.code];
        } else {
            throw Wrong(fmt::format("task {} was refused: {}: {}", state.task->number, verdict.code, verdict.message));
        }
    }

    void audit(const Repository& repository, std::span<const Landing> landings) const {
        audit_replies(landings, pushes_);
        std::vector<LandedTask> landed;
        for (const Landing& landing : landings) {
            landed.push_back({task_of_.at(landing.original), &landing});
        }
        audit_tasks(repository, landed);
    }

    /// Returns the number of pushes.
    std::size_t report_attempts(Report& report) {
        std::size_t pushes = pushes_.size();
        for (const auto& [key, code] : {std::pair{"staleRead", "stale-read"},
                                        {"sameEdit", "same-edit"},
                                        {"conflict", "conflict"},
                                        {"busy", "busy"}}) {
            report.add(key, fmt::format("returned as {}", code), refusals_[code]);
            pushes += refusals_[code];
        }
        report.add("pushes", "pushes", pushes);
        report.add("attemptsP50", "pushes a task, median", percentile(attempts_, 0.5));
        report.add("attemptsMax", "pushes a task, most", percentile(attempts_, 1));
        report.add("waitP50Seconds", "taken to landed, median (s)", percentile(waits_seconds_, 0.5));
        report.add("waitMaxSeconds", "taken to landed, longest (s)", percentile(waits_seconds_, 1));
        return pushes;
    }

private:
    struct State {
        const Task* task = nullptr;
        Oid commit;
        Oid last_seen_trunk;
        std::size_t attempts = 0;
        Stopwatch taken;
    };

    Mirror* mirror_;
    std::span<const Agent> agents_;
    std::span<const Task> untaken_;
    std::vector<State> states_;
    std::vector<Pushed> pushes_;
    std::unordered_map<Oid, const Task*> task_of_;
    std::map<std::string, std::size_t> refusals_;
    std::vector<double> attempts_;
    std::vector<double> waits_seconds_;
};

}  // namespace

Report contention(const Rig& rig, const ContentionSettings& settings) {
    Server server(rig.gitd, rig.scratch / "server");
    const Project project = make_project(hot_project_files());
    server.import(project);
    const std::vector<Agent> agents = server.add_agents(settings.agents);
    const std::vector<Task> tasks = make_tasks(settings.tasks);
    Mirror mirror(rig.scratch / "mirror.git", server.url(server.owner_token()));
    Contenders contenders(mirror, agents, tasks);

    const double cpu_before = family_cpu_seconds(server.process());
    const Driven driven = Swarm(server, agents).drive(contenders, {.seconds = settings.seconds_max});
    const double cpu = family_cpu_seconds(server.process()) - cpu_before;
    server.stop();
    const Repository repository(server.bare_repository());
    const std::vector<Landing> landings = audit_lineage(repository, project.commit, server.keys());
    contenders.audit(repository, landings);
    if (landings.size() != tasks.size()) {
        throw Wrong(fmt::format("only {} of {} tasks landed within the {} s of --give-up", landings.size(),
                                tasks.size(), settings.seconds_max));
    }

    Report report;
    report.add("tasks", "tasks", tasks.size());
    report.add("landings", "landed, and right by the audit", landings.size());
    report.add("seconds", "seconds", driven.seconds);
    report.add("landingsPerSecond", "landings a second", per(landings.size(), driven.seconds));
    const std::size_t pushes = contenders.report_attempts(report);
    report.add("fetches", "fetches of the mirror", mirror.fetches());
    report.add("serverCpuUs", "server CPU a push, with children (us)", per(cpu * 1e6, pushes));
    report.remarks = {
        fmt::format("Load: {} light clients on 10 hot files. Each task reads its hot file, and inserts a name, adds 1 "
                    "to a counter, or copies the registry's length. A returned one is redone without back-off, as soon "
                    "as the shared mirror has the trunk that returned it.",
                    settings.agents),
        "Tasks hold at every landing: each name is there once, each counter equals its increments, and each copy is "
        "true of the trunk that it landed on.",
        std::string(audit_remark)};
    return report;
}

}  // namespace ft::bench
