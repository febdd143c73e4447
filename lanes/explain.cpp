#include "lanes/explain.hpp"

#include <set>

#include <fmt/core.h>

#include "lanes/reads.hpp"
#include "notes/encoding.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/message.hpp"

namespace ft {
namespace {

constexpr std::size_t named_paths_max = 1000;
// Past this many paths, the diffs would bury the list.
constexpr std::size_t quoted_paths_max = 20;
constexpr std::size_t quoted_names_max = 12;
// Further back than this the search strides, so that its cost does not follow the length of the history.
constexpr std::uint64_t walked_landings_max = 256;

class MoverFinder {
public:
    MoverFinder(const Ledger& ledger, const Objects& objects) : ledger_(&ledger), trees_(objects) {}

    std::optional<Mover> find(const Finding& finding, bool quote) {
        const auto height = newest_move(finding);
        if (!height) {
            return std::nullopt;
        }
        const Oid id = ledger_->commit_at(*height);
        const Commit commit = read_commit(trees_.objects(), id);
        Mover mover{id,
                    clip(subject_of(commit.message), 120),
                    clip(commit.author.name(), 60),
                    Time(std::chrono::seconds(std::clamp<std::int64_t>(commit.committer.seconds(), 0, 1LL << 40))),
                    {}};
        for (const Trailer& trailer : ft_trailers(commit.message)) {
            mover.user = trailer.name == "FT-Agent" ? std::string(trailer.value) : mover.user;
        }
        if (quote) {
            mover.diff = describe(entry_at(*height - 1, finding), entry_at(*height, finding), finding.names_only);
        }
        return mover;
    }

private:
    Entry entry_at(std::uint64_t height, const Finding& finding) {
        if (height == 0) {
            return {};
        }
        const auto [root, is_new] = roots_.try_emplace(height);
        if (is_new) {
            root->second = read_commit(trees_.objects(), ledger_->commit_at(height)).tree;
        }
        return trees_.find(root->second, finding.moved);
    }

    /// The height of the landing that gave the path its present state.
    std::optional<std::uint64_t> newest_move(const Finding& finding) {
        const std::uint64_t tip = ledger_->head.height;
        const Entry present = entry_at(tip, finding);
        const auto is_as_now = [&](std::uint64_t height) {
            const Entry then = entry_at(height, finding);
            return finding.names_only ? same_listing(trees_, then, present) : then == present;
        };
        std::uint64_t same = tip;
        std::uint64_t other = tip - 1;
        while (is_as_now(other)) {
            if (other == 0) {
                return std::nullopt;
            }
            same = other;
            other -= tip - other < walked_landings_max ? 1 : std::min(other, tip - other);
        }
        while (same - other > 1) {
            const std::uint64_t middle = other + (same - other) / 2;
            (is_as_now(middle) ? same : other) = middle;
        }
        return same;
    }

    std::string describe_directory(const Entry& before, const Entry& after, bool names_only) {
        std::string text;
        std::size_t count = 0;
        for_each_difference(trees_.at(before.subtree()), trees_.at(after.subtree()),
                            [&](std::string_view name, const Entry& old_entry, const Entry& entry) {
                                const char sign = !old_entry.exists() ? '+' : !entry.exists() ? '-' : '~';
                                if ((sign != '~' || !names_only) && ++count <= quoted_names_max) {
                                    const bool directory = old_entry.is_tree() || entry.is_tree();
                                    text += fmt::format("{}{}{}\n", sign, clip(name, 200), directory ? "/" : "");
                                }
                                return true;
                            });
        return count > quoted_names_max ? text + fmt::format("... {} more names\n", count - quoted_names_max) : text;
    }

    std::string describe(const Entry& before, const Entry& after, bool names_only) {
        if (before.is_tree() || after.is_tree()) {
            return describe_directory(before, after, names_only);
        }
        std::string text;
        if (before.exists() && after.exists() && before.mode != after.mode) {
            text = fmt::format("mode {} -> {}\n", mode_text(before.mode), mode_text(after.mode));
        }
        if (before.mode == Mode::submodule || after.mode == Mode::submodule) {
            return text + fmt::format("submodule {} -> {}\n", before.id.abbreviated(), after.id.abbreviated());
        }
        const ObjectPtr old_content = content_of(trees_.objects(), before);
        const ObjectPtr new_content = content_of(trees_.objects(), after);
        if (is_binary(old_content->data) || is_binary(new_content->data)) {
            return text + fmt::format("binary, {} -> {} bytes\n", old_content->data.size(), new_content->data.size());
        }
        const LineDiff diff(old_content, new_content);
        return text + quote_hunks(diff, diff.hunks);
    }

    const Ledger* ledger_;
    Trees trees_;
    std::unordered_map<std::uint64_t, Oid> roots_;
};

std::string hint_for(Code code, std::string_view trunk_name) {
    if (code == Code::same_edit) {
        return fmt::format(
            "redo the edit on trunk: git fetch && git reset --hard origin/{}, make it again from what is there now, "
            "then push. Never rebase or merge: git would fold the two edits into one, and an update would be lost",
            trunk_name);
    }
    return fmt::format("git pull --rebase (or git ft sync), {}, then push again",
                       code == Code::conflict ? "resolve the conflict" : "check your change against the above");
}

}  // namespace

Refusal explain(std::vector<Finding> findings, const Ledger& ledger, const Objects& objects,
                std::string_view trunk_name) {
    std::ranges::sort(findings, {}, [](const Finding& finding) {
        return std::tie(finding.problem.code, finding.problem.path, finding.problem.reason);
    });
    std::set<Path> named;
    std::erase_if(findings, [&](const Finding& finding) { return !named.insert(finding.problem.path).second; });

    const PathProblem& first = findings.front().problem;
    const std::size_t others = findings.size() - 1;
    const std::string more = others == 0 ? "" : fmt::format(" (and {} more path{})", others, others == 1 ? "" : "s");
    Refusal refusal = Refusal::of(first.code, fmt::format("{} {}{}", first.path.str(), first.reason, more),
                                  hint_for(first.code, trunk_name));
    findings.resize(std::min(findings.size(), named_paths_max));
    MoverFinder movers(ledger, objects);
    for (Finding& finding : findings) {
        const bool quote = refusal.paths.size() < quoted_paths_max;
        finding.problem.moved_by = movers.find(finding, quote);
        finding.problem.quote.resize(quote ? finding.problem.quote.size() : 0);
        refusal.paths.push_back(std::move(finding.problem));
    }
    return refusal;
}

}  // namespace ft
