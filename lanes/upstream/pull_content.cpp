#include "lanes/upstream/pull_content.hpp"

#include <fmt/format.h>

#include "lanes/ledger/gather.hpp"
#include "lanes/validate/patched_tree.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/message.hpp"

namespace ft {
namespace {

/// Whether the intent has ended, and `commit` has whatever landed for it.
bool is_settled_in(const Oid& commit, const Intent& intent, const Ledger& ledger) {
    return !intent.is_live() && ledger.height_of(intent.commit) <= ledger.height_of(commit);
}

Intent stored_intent(const Ledger& ledger, IntentId id) {
    return ledger.get<Intent>(Table::intents, key_of(id)).value();
}

/// A copy keeps its landing's dates, so that it has the same id whenever it is made.
Oid add_copy(const Oid& landing, const Oid& parent, PatchedTree& patched, const Oid& tree, const Objects& objects) {
    const Commit commit = read_commit(objects, landing);
    return add_object(
        patched.made, ObjectType::commit,
        fmt::format("tree {}\nparent {}\nauthor {}\ncommitter {}\n\n{}", tree.hex(), parent.hex(), commit.author.line,
                    commit.committer.line,
                    replace_ft_trailers(commit.message, fmt::format("{}: {}\n", copy_trailer, landing.hex()))));
}

}  // namespace

Oid commit_to_carry(const PullState& state, const Ledger& ledger, const Context& context) {
    const auto policy = context.screen->policy_at(ledger.head.tree, *context.objects);
    const bool certifies = !policy->is_readable() || std::ranges::any_of(policy->checks(), [](const Check& check) {
        return check.when != Check::When::optional;
    });
    const Oid commit = certifies ? ledger.head.certified : ledger.head.tip;
    const std::uint64_t height = ledger.height_of(commit).value_or(0);
    const bool is_new = state.carried && height >= state.needs_height && height > ledger.height_of(state.carried);
    return is_new && std::ranges::all_of(
                         state.conflicts,
                         [&](IntentId id) { return is_settled_in(commit, stored_intent(ledger, id), ledger); })
               ? commit
               : Oid{};
}

std::optional<PullContent> pull_content(const Oid& commit, const PullState& state, const Ledger& ledger,
                                        const Context& context) {
    const Objects& objects = *context.objects;
    PullContent content{main_within(commit, state.carried, ledger, objects), commit};
    PatchedTree patched{tree_of_commit(objects, content.base)};
    if (patched.tree == tree_of_commit(objects, commit)) {
        return std::nullopt;
    }
    const auto policy = context.screen->policy_at(ledger.head.tree, objects);
    std::vector<Oid> trees_after;
    for (std::uint64_t height = ledger.height_of(state.carried).value_or(1) + 1; height <= ledger.height_of(commit);
         ++height) {
        const Oid landing = ledger.commit_at(height);
        if (read_brought_back(landing, objects)) {
            continue;
        }
        Trees trees(objects);
        const Oid from = tree_of_commit(objects, ledger.commit_at(height - 1));
        const Oid before = patched.tree;
        patched.apply(from, diff_trees(trees, from, tree_of_commit(objects, landing)), objects,
                      {.policy = policy.get(), .syntax = context.syntax}, PatchedTree::Fallback::take_as_changed);
        if (patched.tree != before) {
            content.landings.push_back(landing);
            trees_after.push_back(patched.tree);
        }
    }
    if (content.landings.empty() || ledger.height_of(content.landings.back()) <= ledger.height_of(state.declined)) {
        return std::nullopt;
    }
    // The copies on the way are as near as merging gets. The last has exactly the tree that was tested.
    trees_after.back() = tree_of_commit(objects, commit);
    Oid head = content.base;
    for (std::size_t at = 0; at < content.landings.size(); ++at) {
        head = add_copy(content.landings[at], head, patched, trees_after[at], objects);
    }
    content.copies = {head, gather(patched.made, objects, {&head, 1}, *context.limits).value().all()};
    return content;
}

bool has_repairs(const Oid& commit, const PullRequest& pull, const Ledger& ledger) {
    bool is_answered = false;
    for (const PullRequest::Repair& repair : pull.repairs) {
        const Intent intent = stored_intent(ledger, repair.intent);
        if (!is_settled_in(commit, intent, ledger)) {
            return false;
        }
        // Other work may have mended a status. A request for changes is not got round by a new pull request.
        is_answered = is_answered || repair.is_status || intent.state == Intent::State::landed;
    }
    return is_answered;
}

}  // namespace ft
