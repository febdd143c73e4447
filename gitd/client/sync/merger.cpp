#include "gitd/client/sync/merger.hpp"

#include <fmt/core.h>

#include "gitd/client/parsers.hpp"
#include "gitd/command_line/failure.hpp"
#include "lanes/validate/rebase.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft::client {
namespace {

Result<PolicySettings> policy_in(const Objects& objects, const Oid& tree) {
    Trees trees(objects);
    return read_policy(trees, trees.at(tree).find(policy_directory));
}

Oid add_stand_in(ObjectSet& made, const Oid& tree, const Oid& parent, std::string_view message = "A side of a merge") {
    return add_object(
        made, ObjectType::commit,
        fmt::format("tree {0}\n{1}author {2}\ncommitter {2}\n\n{3}\n", tree.hex(),
                    parent ? "parent " + parent.hex() + '\n' : "", "git-ft <git-ft@localhost> 0 +0000", message));
}

/// The mark's id follows from the tree's alone, so it can be looked up at any later time.
Oid add_result_mark(ObjectSet& made, const Oid& tree) {
    return add_stand_in(made, tree, {}, "The result of a merge");
}

}  // namespace

bool is_result_of_merger(const Objects& objects, const Oid& tree) {
    ObjectSet unstored;
    return objects.type_of(add_result_mark(unstored, tree)).has_value();
}

Merger::Merger(const Clone& clone, const CloneObjects& objects, const Oid& policy_commit)
    : clone_(&clone), objects_(&objects), policy_(policy_in(objects, read_commit(objects, policy_commit).tree)) {}

std::expected<std::vector<Oid>, std::vector<PathProblem>> Merger::as_server(std::vector<Step> steps,
                                                                            const Oid& onto) const {
    Trees trees(*objects_);
    for (Step& step : steps) {
        step.changes = diff_trees(trees, step.tree_before, step.tree_after);
    }
    const Oid base_tree = steps.at(0).tree_before;
    ValidationCache cache;
    auto rebased = rebase({.base_tree = base_tree, .steps = std::move(steps)}, onto, *objects_,
                          {.policy = &policy_, .syntax = &isolated_syntax(), .checks_references = false}, cache);
    if (!rebased) {
        std::vector<PathProblem> problems;
        std::ranges::transform(rebased.error(), std::back_inserter(problems), &Finding::problem);
        return std::unexpected(std::move(problems));
    }
    std::vector<Oid> results;
    for (const Step& step : rebased->steps) {
        add_result_mark(rebased->made, results.emplace_back(step.tree_after));
    }
    objects_->store(rebased->made);
    return results;
}

std::vector<PathProblem> Merger::broken_references(const Sides& sides, const Oid& result) const {
    Trees trees(*objects_);
    ReferenceCache cache;
    std::vector<PathProblem> problems;
    std::ranges::transform(find_broken_references({sides.base, sides.trunk, sides.own, result},
                                                  {&trees, &isolated_syntax(), nullptr, &cache}),
                           std::back_inserter(problems), &Finding::problem);
    return problems;
}

/// `git merge-tree` finds the merge base itself, so it is handed stand-in commits.
GitMerge Merger::as_git(const Sides& sides) const {
    if (sides.base == sides.trunk || sides.base == sides.own) {
        return {sides.base == sides.trunk ? sides.own : sides.trunk, {}};
    }
    ObjectSet made;
    const Oid base = add_stand_in(made, sides.base, {});
    const Oid trunk = add_stand_in(made, sides.trunk, base);
    const Oid own = add_stand_in(made, sides.own, base);
    objects_->store(made);
    const Finished finished =
        clone_->try_git({"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", trunk.hex(), own.hex()});
    const auto fields = split(finished.output, '\0');
    if (finished.exit_code > 1 || fields.empty()) {
        give_up(ErrorKind::internal, "git merge-tree failed: " + complaint_of(finished), "it needs git 2.39 or later");
    }
    GitMerge merged{Oid::from_hex(fields.front()).value(), {}};
    ObjectSet mark;
    add_result_mark(mark, merged.tree);
    objects_->store(mark);
    for (const std::string_view path : std::span(fields).subspan(1)) {
        merged.conflicts.emplace(std::string(path));
    }
    return merged;
}

ComparedMerge Merger::compare(const Sides& sides) const {
    if (sides.base == sides.trunk) {
        return {{sides.own, {}}, {}, {}};
    }
    auto trees = as_server({Step{{}, sides.base, sides.own}}, sides.trunk);
    if (trees) {
        return {{trees->front(), {}}, {}, {}};
    }
    return {as_git(sides), find_same_edits(*clone_, *objects_, sides), std::move(trees.error())};
}

}  // namespace ft::client
