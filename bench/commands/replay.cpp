#include <algorithm>
#include <future>
#include <map>
#include <set>

#include <fmt/core.h>

#include "bench/audit/replies.hpp"
#include "bench/commands/commands.hpp"
#include "bench/commands/replay_audit.hpp"
#include "bench/commands/replay_behind.hpp"
#include "bench/drive/audit_failure.hpp"
#include "bench/drive/push.hpp"
#include "bench/drive/server.hpp"
#include "bench/drive/stopwatch.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/text/encoding.hpp"

namespace ft::bench {
namespace {

/// Lands a project's steps in rounds. A round starts from one base, and ends when all its steps are on trunk.
class Replay {
public:
    Replay(const ReplayClone& clone, Server& server, std::size_t agents, const Commit& first)
        : clone_(&clone),
          server_(&server),
          agents_(server.add_agents(agents)),
          start_(clone.commit(first.tree, {}, first)),
          trunk_(start_) {
        clone.git().run(
            {"push", "--quiet", server.url(server.owner_token()), fmt::format("{}:{}", start_.hex(), trunk_ref)});
    }

    /// The step's own tree must be what trunk holds afterwards.
    void land_alone(const Step& step) {
        if (step.changes.empty()) {
            ++empty_;
            return;
        }
        land(step, step.commit.tree, agents_.front());
        if (trunk_tree() != step.commit.tree) {
            throw AuditFailure(fmt::format("trunk at {} does not hold the tree of {}", trunk_.hex(), step.id.hex()));
        }
    }

    void land_together(std::span<const Step> steps) {
        std::vector<bool> landed = propose_from_one_base(steps);
        fetch();
        for (std::size_t at = 0; at < steps.size(); ++at) {
            if (steps[at].changes.empty()) {
                ++empty_;
            } else if (!landed[at]) {
                redo(steps, at, landed);
                landed[at] = true;
            }
        }
        note_differences(steps.back());
    }

    void audit_and_report(const Step& last, std::size_t steps, Report& report) {
        const Repository repository(server_->bare_repository());
        const std::vector<Landing> landings = audit_lineage(repository, start_, server_->keys());
        audit_replies(landings, pushes_);
        const Merges merges = audit_merges(*clone_, landings);
        const std::vector<Change> differences = differences_from(last);
        const std::size_t redone =
            not_applying_ + returned_["same-edit"] + returned_["conflict"] + returned_["already-landed"];
        report.add("empty", "passed over, as they change nothing", empty_);
        report.add("landings", "landings", landings.size());
        report.add("relanded", "landings that needed reland", relanded_);
        report.add("redone", "redone", redone);
        report.add("redoneShare", "share redone", per(redone, steps - empty_));
        report.add("notApplying", "  did not apply at the round's base", not_applying_);
        report.add("conflict", "  returned as conflict", returned_["conflict"]);
        report.add("sameEdit", "  returned as same-edit", returned_["same-edit"]);
        report.add("alreadyLanded", "  returned as already-landed", returned_["already-landed"]);
        report.add("redoneToNothing", "redone with nothing left to change", redone_to_nothing_);
        report.add("filesResolved", "files that a redo took from the project", files_resolved_);
        report.add("filesMerged", "files that the server merged as git would", merges.as_git_would);
        report.add("filesKeptBoth", "files where it kept both insertions", merges.kept_both);
        report.add("filesEverDifferent", "files that differed after some round", ever_different_.size());
        report.add("filesDifferent", "files that end differently", differences.size());
        report.remarks = events_;
        for (const Change& difference : differences) {
            report.remarks.push_back(fmt::format("At the end, {}.", describe(difference)));
        }
    }

private:
    [[nodiscard]] Oid trunk_tree() const { return read_commit(clone_->objects(), trunk_).tree; }

    void fetch() {
        clone_->git().fetch_trunk_and_notes(server_->url(agents_.front().token));
        trunk_ = clone_->objects().ref(trunk_ref);
    }

    /// Proposes `tree` on the newest trunk, where nothing can be in its way.
    void land(const Step& step, const Oid& tree, const Agent& agent) {
        const Oid commit = clone_->commit(tree, trunk_, step.commit);
        Verdict verdict = clone_->git().propose(server_->url(agent.token), commit.hex());
        if (verdict.code == "already-landed") {
            // A project may well take a change back and then make it again.
            verdict = clone_->git().propose(server_->url(agent.token), commit.hex(), {"reland"});
            ++relanded_;
        }
        if (!verdict.accepted) {
            throw AuditFailure(fmt::format("{} was refused on the newest trunk: {}: {}", step.id.hex(), verdict.code,
                                           verdict.message));
        }
        pushes_.push_back({commit, verdict.landed, agent.name, {}});
        fetch();
    }

    /// Tells which of `steps` landed.
    std::vector<bool> propose_from_one_base(std::span<const Step> steps) {
        std::map<std::size_t, Oid> commits;
        for (std::size_t at = 0; at < steps.size(); ++at) {
            if (const auto tree = clone_->apply(trunk_tree(), steps[at]); tree && *tree != trunk_tree()) {
                commits[at] = clone_->commit(*tree, trunk_, steps[at].commit);
            } else if (!steps[at].changes.empty()) {
                ++not_applying_;
            }
        }
        std::map<std::size_t, std::future<Verdict>> verdicts;
        for (const auto& [at, commit] : commits) {
            verdicts[at] = std::async(std::launch::async, &Git::propose, &clone_->git(),
                                      server_->url(agents_[at].token), commit.hex(), Arguments{});
        }
        std::vector<bool> landed(steps.size());
        for (auto& [at, pending] : verdicts) {
            const Verdict verdict = pending.get();
            landed[at] = verdict.accepted;
            if (verdict.accepted) {
                pushes_.push_back({commits[at], verdict.landed, agents_[at].name, {}});
            } else {
                note_return(steps[at], verdict);
            }
        }
        return landed;
    }

    void note_return(const Step& step, const Verdict& verdict) {
        if (verdict.code != "conflict" && verdict.code != "same-edit" && verdict.code != "already-landed") {
            throw AuditFailure(fmt::format("{} was refused: {}: {}", step.id.hex(), verdict.code, verdict.message));
        }
        ++returned_[verdict.code];
        events_.push_back(
            fmt::format("{} came back: {}: {}", step.id.abbreviated(), verdict.code, printable(verdict.message)));
    }

    /// Merges the step onto trunk. Where a file conflicts, it stands in for an author who resolves that well, and
    /// takes the project's version from the latest step that trunk is to hold.
    void redo(std::span<const Step> steps, std::size_t at, const std::vector<bool>& landed) {
        Trees trees(clone_->objects());
        std::vector<Change> changes = steps[at].changes;
        for (Change& change : changes) {
            if (const auto merged = clone_->merge(change, trees.find(trunk_tree(), change.path).leaf())) {
                change.after = *merged;
                continue;
            }
            ++files_resolved_;
            for (std::size_t later = at + 1; later < steps.size(); ++later) {
                const auto found = std::ranges::find(steps[later].changes, change.path, &Change::path);
                change.after = landed[later] && found != steps[later].changes.end() ? found->after : change.after;
            }
        }
        if (const Oid tree = clone_->edit(trunk_tree(), changes); tree != trunk_tree()) {
            land(steps[at], tree, agents_[at]);
        } else {
            ++redone_to_nothing_;
        }
    }

    [[nodiscard]] std::vector<Change> differences_from(const Step& step) const {
        Trees trees(clone_->objects());
        return diff_trees(trees, step.commit.tree, trunk_tree());
    }

    [[nodiscard]] std::string describe(const Change& difference) const {
        return printable(difference.path.str()) + ' ' + describe_difference(clone_->objects(), difference);
    }

    /// A later redo can mend a difference, so each is told when it first shows.
    void note_differences(const Step& last) {
        for (const Change& difference : differences_from(last)) {
            if (ever_different_.insert(difference.path).second) {
                events_.push_back(
                    fmt::format("After the round that ends at {}, {}.", last.id.abbreviated(), describe(difference)));
            }
        }
    }

    const ReplayClone* clone_;
    Server* server_;
    std::vector<Agent> agents_;
    Oid start_;
    Oid trunk_;
    std::vector<Pushed> pushes_;
    std::vector<std::string> events_;
    std::map<std::string, std::size_t> returned_;
    std::set<Path> ever_different_;
    std::size_t empty_ = 0;
    std::size_t relanded_ = 0;
    std::size_t not_applying_ = 0;
    std::size_t redone_to_nothing_ = 0;
    std::size_t files_resolved_ = 0;
};

}  // namespace

Report replay(const RunPaths& paths, const ReplaySettings& settings) {
    if (settings.behind > 0) {
        return replay_behind(paths, settings);
    }
    const ReplayClone clone(paths.scratch / "clone.git", settings.git_directory);
    const std::vector<Step> steps = clone.last_steps(settings.revision, settings.count);
    Server server(paths.gitd, paths.scratch / "server");
    Replay replay(clone, server, settings.concurrent,
                  read_commit(clone.objects(), steps.front().commit.first_parent()));
    const Stopwatch clock;
    for (std::size_t at = 0; at < steps.size(); at += settings.concurrent) {
        if (settings.concurrent == 1) {
            replay.land_alone(steps[at]);
        } else {
            replay.land_together(std::span(steps).subspan(at, std::min(settings.concurrent, steps.size() - at)));
        }
    }
    Report report;
    report.add("changes", "changes", steps.size());
    report.add("seconds", "seconds", clock.seconds());
    server.stop();
    replay.audit_and_report(steps.back(), steps.size(), report);
    report.remarks.push_back(fmt::format(
        "Replayed {} to {} with stock git, {}", steps.front().id.abbreviated(), steps.back().id.abbreviated(),
        settings.concurrent == 1
            ? "one at a time. After each, trunk held the project's own tree."
            : fmt::format("{} at a time. Every file of every landing is as `git merge-file` has it, or keeps both "
                          "sides' insertions, so a difference comes from the order in which changes landed.",
                          settings.concurrent)));
    report.remarks.emplace_back(audit_remark);
    return report;
}

}  // namespace ft::bench
