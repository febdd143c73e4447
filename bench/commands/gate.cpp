#include <random>

#include <fmt/core.h>

#include "bench/audit/replies.hpp"
#include "bench/commands/commands.hpp"
#include "bench/drive/audit_failure.hpp"
#include "bench/drive/load_generator.hpp"
#include "bench/drive/pack.hpp"
#include "bench/drive/push.hpp"

namespace ft::bench {
namespace {

constexpr std::string_view bad_line = "throw new Error('broken');\n";

/// The suite has a steady test and one that may be flaky. It names no file, so no log tells which change is bad.
Project gated_project(const GateSettings& settings) {
    Files files = Layout{}.modules();
    files.emplace(Path(".fasttrunk/policy.toml"),
                  fmt::format(R"([gate]
runs = {}
[[check]]
name = "suite"
when = "before"
run = """sleep {}; echo 1..2
grep -qr 'throw new' package-* && printf 'not '; echo ok 1 - loads
[ $(shuf -i 1-100 -n 1) -gt {} ] || printf 'not '; echo ok 2 - keeps time"""
)",
                              settings.runners, settings.suite_seconds, settings.flaky_percent));
    return make_project(files);
}

/// Each agent pushes one change to a file of its own, and waits for the verdict.
class Changes final : public Workload {
public:
    Changes(const Project& project, const std::vector<Agent>& agents, std::vector<bool> is_bad)
        : is_bad_(std::move(is_bad)) {
        for (std::size_t agent = 0; agent < agents.size(); ++agent) {
            const std::string text = module_text(agent, 1).append(is_bad_[agent] ? bad_line : "");
            Draft draft = draft_commit(project.objects, project.commit, project.tree, {{Layout{}.path_of(agent), text}},
                                       {agents[agent].name, agent}, "Revise a module");
            unsent_.emplace_back(
                encode_push(proposal_ref, draft.commit, encode_pack(draft.objects.all(), project.objects)));
            pushes.push_back({draft.commit, {}, agents[agent].name, std::move(draft.changes)});
        }
    }

    std::optional<std::string> next_push(std::size_t agent) override {
        return std::exchange(unsent_[agent], std::nullopt);
    }

    void answered(std::size_t agent, const Verdict& verdict) override {
        const bool has_failed = verdict.code == "check-failed" && verdict.message.contains("of 2 tests");
        innocents_returned += has_failed && !is_bad_[agent] ? 1 : 0;
        if (!has_failed && (is_bad_[agent] || !verdict.accepted)) {
            throw AuditFailure(fmt::format("a {} change got: {} {}", is_bad_[agent] ? "bad" : "good",
                                           verdict.accepted ? "landed" : verdict.code, verdict.message));
        }
        pushes[agent].landed = verdict.landed;
    }

    std::vector<Pushed> pushes;
    std::size_t innocents_returned = 0;

private:
    std::vector<bool> is_bad_;
    std::vector<std::optional<std::string>> unsent_;
};

struct GateRun {
    LoadResult driven;
    std::size_t runs = 0;
    std::size_t innocents_returned = 0;
};

GateRun run_gate(const RunPaths& paths, GateSettings settings, const std::vector<bool>& is_bad, bool one_at_a_time) {
    const fs::path home = paths.scratch / (one_at_a_time ? "single" : "batched");
    settings.runners = one_at_a_time ? 1 : settings.runners;
    settings.flaky_percent = one_at_a_time ? 0 : settings.flaky_percent;
    const Project project = gated_project(settings);
    Server server(paths.gitd, home);
    server.stop();
    replace_file(server.data() / "config.toml", fmt::format("[limits]\nchecks_running_max = {}\n{}", settings.runners,
                                                            one_at_a_time ? "cycle_proposals_max = 1\n" : ""));
    server.start();
    server.import(project);
    const std::vector<Agent> agents = server.add_agents(is_bad.size());
    Changes changes(project, agents, is_bad);
    GateRun gated{LoadGenerator(server, agents).drive(changes, {})};
    server.stop();
    // One run certifies the imported commit, and is no work of the gate.
    gated.runs = static_cast<std::size_t>(std::distance(fs::directory_iterator(server.data() / "evidence"), {})) - 1;
    gated.innocents_returned = changes.innocents_returned;
    if (gated.innocents_returned > 0 && settings.flaky_percent == 0) {
        throw AuditFailure("a good change was returned, though no run was flaky");
    }
    std::erase_if(changes.pushes, [](const Pushed& push) { return !push.landed; });
    audit_replies(audit_lineage(Repository(server.bare_repository()), project.commit, server.keys()), changes.pushes);
    return gated;
}

}  // namespace

Report gate(const RunPaths& paths, const GateSettings& settings) {
    if (settings.changes > Layout{}.files || settings.bad >= settings.changes) {
        throw Fault(fmt::format("give at most {} changes, and fewer bad ones", Layout{}.files));
    }
    std::vector<bool> is_bad(settings.changes);
    std::fill_n(is_bad.begin(), settings.bad, true);
    std::shuffle(is_bad.begin(), is_bad.end(), std::random_device{});
    // One at a time, every change costs one run, so a sample of good ones gives the rate, if anything too high.
    const GateRun single = run_gate(paths, settings, std::vector<bool>(settings.baseline_changes), true);
    const GateRun batched = run_gate(paths, settings, is_bad, false);
    const double single_rate = per(single.driven.landings, single.driven.seconds);
    const double rate = per(batched.driven.landings, batched.driven.seconds);
    Report report;
    report.add("landings", "landings", batched.driven.landings);
    report.add("returned", "bad changes returned", settings.bad);
    report.add("innocentsReturned", "good changes returned", batched.innocents_returned);
    report.add("runs", "runs of the suite that ended", batched.runs);
    report.add("seconds", "seconds", batched.driven.seconds);
    report.add("landingsPerSecond", "landings a second", rate);
    report.add("singlePerSecond", "one at a time, landings a second", single_rate);
    report.add("rateRatio", "times that rate", rate / single_rate);
    report.remarks = {
        fmt::format("Load: {} changes pushed at once, {} of them bad, at random places. The suite takes "
                    "{} s, {} runs are made at once, and {}% of them fail by chance. "
                    "The baseline is one steady run at a time with cycle_proposals_max = 1, on {} good changes.",
                    settings.changes, settings.bad, settings.suite_seconds, settings.runners, settings.flaky_percent,
                    settings.baseline_changes),
        "Every bad change was returned, so no commit of trunk is red.", std::string(audit_remark)};
    return report;
}

}  // namespace ft::bench
