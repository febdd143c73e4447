// Replays a project's changes as if an agent had made each on an older trunk, and judges its reads in every way.

#include "lanes/validate/reads.hpp"

#include <set>

#include <fmt/core.h>

#include "bench/commands/commands.hpp"
#include "bench/commands/imported_files.hpp"
#include "bench/drive/stock_git.hpp"
#include "bench/drive/stored_objects.hpp"
#include "lanes/validate/used_definitions.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/git/tree_edit.hpp"

namespace ft::bench {
namespace {

struct ReadLevel {
    std::string_view key;
    std::string_view label;
    bool is_captured = false;
    ReadsBy by = ReadsBy::file;
    std::size_t stale = 0;
    std::size_t missed = 0;  ///< Changes that were not returned, though they use a word that a read file gained.
};

class ReadsReplay {
public:
    explicit ReadsReplay(const Objects& objects) : stored_(&objects) {}

    /// Passes over a change to a file that has moved since `base`, since merging would decide that.
    void replay(const Oid& commit, const Oid& base, const Oid& trunk, const Oid& result) {
        ObjectSet made;
        const LayeredObjects objects(made, *stored_);
        Trees trees(objects);
        const std::vector<Change> changes = diff_trees(trees, trunk, result);
        const auto applies = [&](const Change& change) { return trees.find(base, change.path) == change.before; };
        std::set<Read> read;
        for (const Change& change : changes) {
            for (Path& file : imported_files(trees, base, change.path, content_of(objects, change.after)->data)) {
                read.insert(ContentRead{std::move(file)});
            }
        }
        if (read.empty() || !std::ranges::all_of(changes, applies)) {
            return;
        }
        Proposal proposal{.base_tree = base,
                          .steps = {{{}, base, edit_tree(trees, base, changes, made), changes}},
                          .reads = {read.begin(), read.end()}};
        const bool depends = uses_gained_word(trees, proposal, trunk);
        ++changes_;
        dependent_ += depends ? 1 : 0;
        std::set<Path> stale_before;
        for (ReadLevel& level : levels_) {
            proposal.captured = level.is_captured ? proposal.reads : std::vector<Read>{};
            ValidationCache cache;
            std::set<Path> stale;
            for (const Finding& finding : find_stale_reads(proposal, trunk, trees, cache, {.by = level.by})) {
                stale.insert(finding.problem.path);
            }
            level.stale += stale.empty() ? 0 : 1;
            level.missed += stale.empty() && depends ? 1 : 0;
            for (const Path& path : stale.empty() ? stale_before : std::set<Path>{}) {
                listed.push_back(fmt::format("{} lands {}, past {}{}", commit.abbreviated(), level.label, path.str(),
                                             depends ? ", and uses a word that is new" : ""));
            }
            stale_before = std::move(stale);
        }
    }

    [[nodiscard]] Report report() const {
        Report report;
        report.add("changes", "changes that apply, and import a file", changes_);
        report.add("dependent", "  that use a word which such a file has gained", dependent_);
        for (const ReadLevel& level : levels_) {
            report.add(fmt::format("stale_{}", level.key), fmt::format("stale {}", level.label), level.stale);
            report.add(fmt::format("missed_{}", level.key), "  not stale, though they use such a word", level.missed);
        }
        return report;
    }

    std::vector<std::string> listed;

private:
    /// The real change was made on the real trunk. A word that it shares with what an imported file had gained by then,
    /// and that none of these files had at the base, is a sign that it needed that landing.
    static bool uses_gained_word(Trees& trees, const Proposal& proposal, const Oid& trunk) {
        std::array<UsedNames, 3> words;
        auto& [known, gained, used] = words;
        const auto add = [&](UsedNames& to, const Entry& entry) {
            for_each_word(content_of(trees.objects(), entry)->data, [&](std::string_view word) { to.emplace(word); });
        };
        for (const Read& read : proposal.reads) {
            add(known, trees.find(proposal.base_tree, read.path()));
            add(gained, trees.find(trunk, read.path()));
        }
        for (const Change& change : proposal.steps.front().changes) {
            add(known, change.before);
            add(used, change.after);
        }
        std::vector<std::string> shared;
        std::ranges::set_intersection(gained, used, std::back_inserter(shared));
        return !std::ranges::includes(known, shared);
    }

    const Objects* stored_;
    std::size_t changes_ = 0;
    std::size_t dependent_ = 0;
    std::array<ReadLevel, 3> levels_{{{"declared", "as declared"},
                                      {"file", "as captured, by file", true},
                                      {"symbol", "as captured, by symbol", true, ReadsBy::symbol}}};
};

}  // namespace

Report reads(const RunPaths& /*paths*/, const ReadsSettings& settings) {
    const Git source(fs::absolute(settings.git_directory));
    const StoredObjects objects(
        fs::path(trim(source.run({"rev-parse", "--path-format=absolute", "--git-path", "objects"}))));
    const std::string listed = source.run({"rev-list", "--first-parent", "--reverse",
                                           fmt::format("--max-count={}", settings.count + settings.behind + 1),
                                           "--end-of-options", settings.revision, "--"});
    const std::vector<std::string_view> commits = split(listed, '\n');
    const auto id_at = [&](std::size_t at) { return Oid::from_hex(commits[at]).value(); };
    const auto tree_at = [&](std::size_t at) { return read_commit(objects, id_at(at)).tree; };
    ReadsReplay replay(objects);
    for (std::size_t at = settings.behind + 1; at < commits.size(); ++at) {
        replay.replay(id_at(at), tree_at(at - 1 - settings.behind), tree_at(at - 1), tree_at(at));
    }
    Report report = replay.report();
    report.remarks = settings.list ? std::move(replay.listed) : std::vector<std::string>{};
    return report;
}

}  // namespace ft::bench
