#include "bench/commands/replay_behind.hpp"

#include <numeric>
#include <set>

#include <fmt/core.h>

#include "bench/audit/lineage.hpp"
#include "bench/commands/imported_files.hpp"
#include "bench/commands/replay_clone.hpp"
#include "bench/drive/audit_failure.hpp"
#include "bench/drive/server.hpp"
#include "bench/drive/stopwatch.hpp"
#include "lanes/merge/line_diff.hpp"
#include "notes/json.hpp"
#include "notes/text/encoding.hpp"

namespace ft::bench {
namespace {

using nlohmann::json;

/// One agent's worktree, with the hook that `git ft setup` installs for Claude Code.
class HookedAgent {
public:
    HookedAgent(const fs::path& directory, const fs::path& programs, const std::string& url, const ReplayClone& clone)
        : environment_{fmt::format("PATH={}:{}", programs.string(), environment_value("PATH"))},
          git_(directory, environment_) {
        Git(directory.parent_path())
            .run({"clone", "--quiet", "--config=core.fsync=none", "--config=gc.auto=0", "--config=ft.follow=false", url,
                  directory});
        NewFile(directory / ".git/objects/info/alternates")
            .write((clone.git().directory() / "objects").string() + '\n');
        git_.run({"config", "core.alternateRefsCommand", "true"});
        git_.run({"ft", "setup", "--agent", "claude"});
        const json settings = json_or_null(read_file(directory / ".claude/settings.local.json").value());
        hook_ = json_text(json_items(json_items(settings, "hooks", "PostToolUse").at(0), "hooks").at(0), "command");
    }

    [[nodiscard]] const Git& git() const { return git_; }

    /// Returns what the hook has told the agent.
    std::string call(const std::string& tool, const json& input) {
        const std::string answer = run_hook(hook_, tool, input, hook_ms);
        return json_text(json_or_null(answer), "hookSpecificOutput", "additionalContext");
    }

    std::string call_on(const std::string& tool, const Path& path) {
        return call(tool, {{"file_path", (git_.directory() / path.str()).string()}});
    }

    /// Times the same hook in the whole client, and the shell alone.
    void time_others() {
        run_hook("git-ft hook", "Edit", json::object(), client_ms);
        run_hook("true", "Edit", json::object(), shell_ms);
    }

    std::vector<double> hook_ms;
    std::vector<double> client_ms;
    std::vector<double> shell_ms;

private:
    std::string run_hook(const std::string& command, const std::string& tool, const json& input,
                         std::vector<double>& ms) const {
        const json payload{{"hook_event_name", "PostToolUse"},
                           {"cwd", git_.directory().string()},
                           {"tool_name", tool},
                           {"tool_input", input}};
        const std::string text = payload.dump(-1, ' ', false, json::error_handler_t::replace);
        const Stopwatch clock;
        std::string answer = run_or_throw({{"sh", "-c", command}, git_.directory(), environment_, true}, text);
        ms.push_back(clock.seconds() * 1000);
        return answer;
    }

    std::vector<std::string> environment_;
    Git git_;
    std::string hook_;
};

/// Lands a project's steps in order, on a server of its own.
class LaggingReplay {
public:
    LaggingReplay(const fs::path& home, const RunPaths& paths, const ReplaySettings& settings, bool has_notices)
        : clone_(home / "clone.git", settings.git_directory),
          steps_(clone_.last_steps(settings.revision, settings.count + settings.behind)),
          server_(paths.gitd, home / "server"),
          url_(server_.url(server_.add_agents(1).front().token)),
          trunks_{start()},
          agent_(home / "agent", paths.gitd.parent_path(), url_, clone_),
          behind_(settings.behind),
          has_notices_(has_notices) {}

    void run() {
        for (const Step& step : steps_) {
            if (trunks_.size() > behind_) {
                ++changes;
                propose_from(trunks_[trunks_.size() - 1 - behind_], step);
            }
            catch_up_with(step);
        }
        server_.stop();
        std::ignore = audit_lineage(Repository(server_.bare_repository()), trunks_.front(), server_.keys());
    }

    [[nodiscard]] const HookedAgent& agent() const { return agent_; }

    std::size_t changes = 0;
    std::size_t proposed = 0;
    std::size_t stale = 0;
    std::size_t returned_otherwise = 0;
    std::vector<double> shown_bytes;  ///< For each change that was shown anything.
    std::vector<std::string> returns;

private:
    Oid start() {
        const Commit first = read_commit(clone_.objects(), steps_.front().commit.first_parent());
        const Oid root = clone_.commit(first.tree, {}, first);
        clone_.git().run(
            {"push", "--quiet", server_.url(server_.owner_token()), fmt::format("{}:{}", root.hex(), trunk_ref)});
        return root;
    }

    [[nodiscard]] Oid tree_of(const Oid& commit) const { return read_commit(clone_.objects(), commit).tree; }

    [[nodiscard]] Oid fetch() const {
        clone_.git().fetch_trunk_and_notes(url_);
        return clone_.objects().ref(trunk_ref);
    }

    /// The step as it would have been made on `base`. None if git cannot move it there.
    [[nodiscard]] std::optional<Oid> tree_on(const Oid& base, const Step& step) const {
        Trees trees(clone_.objects());
        std::vector<Change> moved = step.changes;
        for (Change& change : moved) {
            const auto merged = clone_.merge(change, trees.find(tree_of(base), change.path).leaf());
            if (!merged) {
                return std::nullopt;
            }
            change.after = *merged;
        }
        const Oid tree = clone_.edit(tree_of(base), moved);
        return tree != tree_of(base) ? std::optional(tree) : std::nullopt;
    }

    [[nodiscard]] std::set<Path> files_to_read(const Oid& base, const Step& step) const {
        Trees trees(clone_.objects());
        std::set<Path> files;
        for (const Change& change : step.changes) {
            const ObjectPtr content = content_of(clone_.objects(), change.after);
            std::ranges::copy(imported_files(trees, tree_of(base), change.path, content->data),
                              std::inserter(files, files.end()));
            if (trees.find(tree_of(base), change.path).is_file()) {
                files.insert(change.path);
            }
        }
        return files;
    }

    /// The agent reads, edits each file, runs the tests and commits, and then proposes whatever it was told.
    void propose_from(const Oid& base, const Step& step) {
        const auto tree = tree_on(base, step);
        if (!tree) {
            return;
        }
        const Git& git = agent_.git();
        git.run({"reset", "--quiet", "--hard", base.hex()});
        git.run({"ft", "reads", "--clear"});
        for (const Path& path : files_to_read(base, step)) {
            agent_.call_on("Read", path);
        }
        agent_.time_others();
        if (has_notices_) {
            git.run({"ft", "follow", "--once"});
        }
        std::string shown;
        for (const Change& change : step.changes) {
            shown += agent_.call_on("Edit", change.path);
        }
        shown += agent_.call("Bash", {{"command", "npm test"}});
        git.run({"reset", "--quiet", "--hard", clone_.commit(*tree, base, step.commit).hex()});
        shown += agent_.call("Bash", {{"command", "git commit --all"}});
        shown_bytes.insert(shown_bytes.end(), shown.empty() ? 0 : 1, static_cast<double>(shown.size()));
        const Finished finished = git.attempt({"ft", "propose", "--json", "--reland"});
        note_outcome(step, json_or_null(finished.output));
    }

    void note_outcome(const Step& step, const json& outcome) {
        if (!json_has(outcome, "status")) {
            throw AuditFailure(
                fmt::format("{} got no verdict: {}", step.id.hex(), json_text(outcome, "error", "message")));
        }
        ++proposed;
        if (json_text(outcome, "status") != "landed") {
            ++(json_text(outcome, "code") == "stale-read" ? stale : returned_otherwise);
            returns.push_back(fmt::format("{} came back: {}: {}", step.id.abbreviated(), json_text(outcome, "code"),
                                          printable(json_text(outcome, "message"))));
        }
    }

    /// Trunk gets the project's own tree, so that every change meets the landings that it really had before it.
    void catch_up_with(const Step& step) {
        Oid trunk = fetch();
        if (tree_of(trunk) != step.commit.tree) {
            const Verdict verdict =
                clone_.git().propose(url_, clone_.commit(step.commit.tree, trunk, step.commit).hex(), {"reland"});
            if (!verdict.accepted) {
                throw AuditFailure(
                    fmt::format("{} was refused on the newest trunk: {}", step.id.hex(), verdict.message));
            }
            trunk = fetch();
        }
        trunks_.push_back(trunk);
    }

    ReplayClone clone_;
    std::vector<Step> steps_;
    Server server_;
    std::string url_;
    std::vector<Oid> trunks_;  ///< Before the first step, and after each.
    HookedAgent agent_;
    std::size_t behind_;
    bool has_notices_;
};

}  // namespace

Report replay_behind(const RunPaths& paths, const ReplaySettings& settings) {
    LaggingReplay told(paths.scratch / "told", paths, settings, true);
    LaggingReplay untold(paths.scratch / "untold", paths, settings, false);
    told.run();
    untold.run();
    const double shown = std::accumulate(told.shown_bytes.begin(), told.shown_bytes.end(), 0.0);
    Report report;
    report.add("changes", "changes", told.changes);
    report.add("proposed", "  that git can move to the older trunk", told.proposed);
    report.add("staleWithout", "stale without notices", untold.stale);
    report.add("otherWithout", "  returned for another cause", untold.returned_otherwise);
    report.add("returnedShareWithout", "  share returned",
               per(untold.stale + untold.returned_otherwise, untold.proposed));
    report.add("stale", "stale with notices", told.stale);
    report.add("other", "  returned for another cause", told.returned_otherwise);
    report.add("returnedShare", "  share returned", per(told.stale + told.returned_otherwise, told.proposed));
    report.add("noticed", "changes that were shown a notice", told.shown_bytes.size());
    report.add("shownBytesMedian", "  bytes shown to one of those, median", percentile(told.shown_bytes, 0.5));
    report.add("shownBytesMax", "  bytes shown to one of those, most", percentile(told.shown_bytes, 1));
    report.add("shownBytesMean", "bytes shown for each proposed change", per(shown, told.proposed));
    report.add("hookMs", "a call of the hook, median ms", percentile(told.agent().hook_ms, 0.5));
    report.add("hookMs99", "  99th percentile", percentile(told.agent().hook_ms, 0.99));
    report.add("shellMs", "  its shell alone, median", percentile(told.agent().shell_ms, 0.5));
    report.add("clientHookMs", "  as git-ft hook, median", percentile(told.agent().client_ms, 0.5));
    report.remarks = told.returns;
    report.remarks.push_back(fmt::format(
        "Each change was made {} landings behind. The agent never alters it for a notice, and git ft follow --once "
        "stands in for the follower.",
        settings.behind));
    return report;
}

}  // namespace ft::bench
