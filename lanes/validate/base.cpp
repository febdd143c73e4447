#include "lanes/validate/base.hpp"

#include <deque>
#include <unordered_set>

#include <fmt/core.h>

#include "lanes/validate/read_syntax.hpp"
#include "lanes/validate/reads.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft {
namespace {

constexpr std::uint64_t noted_reads_factor = 5;
constexpr std::int64_t searches_max = 256;
constexpr std::int64_t symbols_max = 256;

/// How late a commit is, or landed, on trunk. A trunk commit is later than the originals that it copies.
struct TrunkOrder {
    std::uint64_t height = 0;
    bool on_trunk = false;
    std::uint32_t position = 0;

    auto operator<=>(const TrunkOrder&) const = default;
};

/// The pushed commits that have not landed, and what they stand on.
struct Ancestry {
    Oid base;
    std::vector<Oid> commits;  ///< Newest first.
    bool has_merge = false;
    std::vector<Oid> ancestors;  ///< Where each line ended, the base among them.
};

std::unexpected<Refusal> too_large(std::string_view what, std::uint64_t most, std::string_view limit) {
    return refuse(Code::too_large, fmt::format("the proposal has more than {} {} ({})", most, what, limit),
                  "split it into several smaller proposals");
}

/// Walks back from the head. Without a merge this is the line of first parents; with one, every line.
Refusable<Ancestry> find_history(const Submission& submission, const Ledger& ledger, const Objects& objects,
                                 const Limits& limits) {
    // To land a proposal again is to forget that it did.
    const auto earlier = submission.options.reland ? ledger.receipt(submission.head) : std::nullopt;
    Ancestry history;
    TrunkOrder latest;
    std::unordered_set<Oid> seen{submission.head};
    for (std::deque<Oid> waiting{submission.head}; !waiting.empty(); waiting.pop_front()) {
        const Oid id = waiting.front();
        std::optional<TrunkOrder> order;
        if (const auto height = ledger.height_of(id)) {
            order = {*height, true, 0};
        } else if (const auto receipt = ledger.receipt(id);
                   receipt && !(earlier && earlier->proposal == receipt->proposal)) {
            order = {receipt->height, false, receipt->position};
        }
        if (order) {
            history.ancestors.push_back(id);
            history.base = *order > latest ? id : history.base;
            latest = std::max(latest, *order);
            continue;
        }
        history.commits.push_back(id);
        if (history.commits.size() > limits.proposal_commits_max) {
            return too_large("commits that are not on trunk", limits.proposal_commits_max, "proposal_commits_max");
        }
        const Commit commit = read_commit(objects, id);
        history.has_merge = history.has_merge || commit.parents.size() > 1;
        std::ranges::copy_if(commit.parents, std::back_inserter(waiting),
                             [&](const Oid& parent) { return seen.insert(parent).second; });
    }
    if (!history.base) {
        return refuse(
            Code::unrelated, "your commits share no history with trunk",
            "check the remote; or clone this repository, bring your work into the clone, and push from there");
    }
    return history;
}

Refusable<Step> step_of(const Oid& id, const Oid& tree_before, const Objects& objects) {
    const Commit commit = read_commit(objects, id);
    if (!commit.author.well_formed() || commit.object->data.contains('\0')) {
        return refuse(Code::invalid_object,
                      fmt::format("commit {} has a malformed author or message", id.abbreviated()),
                      "make it again with git commit --amend --reset-author");
    }
    // Jujutsu and GitButler can commit a conflict. Its tree is then only one side, beside the others' files.
    if (std::ranges::any_of(commit.extra_headers, [](std::string_view header) {
            return header.starts_with("jj:trees ") || header.starts_with("gitbutler-conflicted ");
        })) {
        return refuse(Code::invalid_object,
                      fmt::format("commit {} records a conflict that is not resolved", id.abbreviated()),
                      "resolve it in that commit, as with jj resolve, and push again");
    }
    auto reads = parse_read_trailers(commit.message);
    if (!reads) {
        return refuse(Code::bad_option, fmt::format("in commit {}, {}", id.abbreviated(), reads.error().message),
                      reads.error().hint + "; correct the message with git commit --amend");
    }
    return Step{id, tree_before, commit.tree, {}, std::move(*reads)};
}

Refusable<void> add_steps(Proposal& proposal, bool is_squash, const Objects& objects) {
    const bool as_one = is_squash || !proposal.merged_ancestors.empty();
    for (const Oid& id : proposal.commits) {
        auto step =
            step_of(id, proposal.steps.empty() ? proposal.base_tree : proposal.steps.back().tree_after, objects);
        if (!step) {
            return pass_on(step);
        }
        std::ranges::copy(step->reads, std::back_inserter(proposal.reads));
        if (as_one && !proposal.steps.empty()) {
            Step& whole = proposal.steps.back();
            whole.original = id;
            whole.tree_after = step->tree_after;
            std::ranges::copy(step->reads, std::back_inserter(whole.reads));
        } else {
            proposal.steps.push_back(std::move(*step));
        }
    }
    if (as_one) {
        proposal.steps.back().folded = proposal.commits;
        proposal.steps.back().is_squash = is_squash;
    }
    return {};
}

Refusable<void> add_changes(Proposal& proposal, Trees& trees, const Limits& limits) {
    std::uint64_t paths_left = limits.proposal_paths_max;
    for (Step& step : proposal.steps) {
        trees.trim();
        auto changes = diff_trees_within(trees, step.tree_before, step.tree_after, {paths_left, limits.tree_depth_max});
        if (!changes) {
            return too_large("changed paths, or nests them too deep", limits.proposal_paths_max,
                             "proposal_paths_max, tree_depth_max");
        }
        paths_left -= changes->size();
        step.changes = std::move(*changes);
    }
    return {};
}

}  // namespace

Refusable<Proposal> measure(const Submission& submission, const Ledger& ledger, const Objects& objects,
                            const Limits& limits) {
    auto history = find_history(submission, ledger, objects, limits);
    if (!history) {
        return pass_on(history);
    }
    if (history->commits.empty()) {
        return refuse(Code::empty, fmt::format("{} is already on trunk", submission.head.abbreviated()),
                      "commit your work, then push again. If a rebase just dropped your commit, trunk had the same "
                      "edit: redo yours on top of it");
    }
    Proposal proposal{.base = history->base,
                      .base_tree = read_commit(objects, history->base).tree,
                      .commits = {history->commits.rbegin(), history->commits.rend()},
                      .reads = submission.options.reads,
                      .merged_ancestors = history->has_merge ? history->ancestors : std::vector<Oid>{}};
    if (auto added = add_steps(proposal, submission.options.squash, objects); !added) {
        return pass_on(added);
    }
    // The trailers' reads follow those of the options.
    proposal.captured = submission.options.captured;
    keep_only_captured(proposal.captured,
                       {proposal.reads.begin() + std::ssize(submission.options.reads), proposal.reads.end()});
    std::ranges::sort(proposal.reads);
    proposal.reads.erase(std::ranges::unique(proposal.reads).begin(), proposal.reads.end());
    if (proposal.reads.size() > limits.proposal_reads_max) {
        return too_large("reads", limits.proposal_reads_max, "proposal_reads_max");
    }
    // The options' reads go into the note of every commit.
    if (proposal.steps.size() * submission.options.reads.size() > noted_reads_factor * limits.proposal_reads_max) {
        return refuse(
            Code::too_large,
            fmt::format("its commits times its reads are more than {} times proposal_reads_max", noted_reads_factor),
            "push with -o squash, or push fewer commits at once");
    }
    if (std::ranges::count_if(proposal.reads, &Read::is<SearchRead>) > searches_max) {
        return too_large("searches", searches_max, "each is tried on every file that has moved");
    }
    if (std::ranges::count_if(proposal.reads, &Read::is<SymbolRead>) > symbols_max) {
        return too_large("reads of definitions", symbols_max, "each takes parsing its file");
    }
    Trees trees(objects);
    if (auto added = add_changes(proposal, trees, limits); !added) {
        return pass_on(added);
    }
    if (auto checked = check_read_lines(proposal, trees); !checked) {
        return pass_on(checked);
    }
    return proposal;
}

std::uint64_t trunk_within(const Oid& commit, const Ledger& ledger) {
    const auto receipt = ledger.receipt(commit);
    return receipt ? receipt->trunk_within : ledger.height_of(commit).value_or(0);
}

Refusable<void> check_merged_trunk(const Proposal& proposal, const Ledger& ledger) {
    for (const Oid& ancestor : proposal.merged_ancestors) {
        if (trunk_within(ancestor, ledger) > trunk_within(proposal.base, ledger)) {
            return refuse(Code::conflict,
                          fmt::format("it merges {}, which has landed, with trunk as it was before that landing",
                                      proposal.base.abbreviated()),
                          "git ft sync, then push again. Without git ft, merge trunk as it is now, and check that "
                          "git has not folded an edit of yours into an equal one");
        }
    }
    return {};
}

}  // namespace ft
