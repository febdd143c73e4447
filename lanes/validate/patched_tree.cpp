#include "lanes/validate/patched_tree.hpp"

#include <algorithm>

#include "ft/text.hpp"
#include "notes/git/tree.hpp"
#include "notes/git/tree_edit.hpp"

namespace ft {
namespace {

/// Whether `root` has neither a directory at `path` nor a file above it.
bool has_room_for_file(Trees& trees, const Oid& root, const Path& path) {
    Entry entry{Mode::tree, root};
    for (const std::string_view name : split(path.str(), '/')) {
        if (!entry.is_tree()) {
            return !entry.exists();
        }
        entry = trees.at(entry.id).find(name);
    }
    return !entry.is_tree();
}

/// Merges all of `changes` into the tree, or none. Returns whether it did.
bool merge_into(PatchedTree& patched, const Oid& before, const std::vector<Change>& changes, Trees& trees,
                const RebaseRules& rules) {
    const Step step{{}, before, edit_tree(trees, before, changes, patched.made), changes};
    ValidationCache cache;
    const auto merged = rebase({{}, before, {}, {step}}, patched.tree, trees.objects(), rules, cache);
    if (merged) {
        patched.made.add_all(merged->made.all());
        patched.tree = merged->steps.back().tree_after;
    }
    return merged.has_value();
}

void apply_one_by_one(PatchedTree& patched, const Oid& before, std::span<const Change> changes, Trees& trees,
                      const RebaseRules& rules, PatchedTree::Fallback fallback) {
    std::vector<Change> edits;
    for (const Change& change : changes) {
        const bool has_room = has_room_for_file(trees, patched.tree, change.path);
        if (has_room && trees.find(patched.tree, change.path).leaf() == change.before) {
            edits.push_back(change);
        } else if (!has_room || !has_room_for_file(trees, before, change.path) ||
                   !merge_into(patched, before, {change}, trees, rules)) {
            patched.unmerged.push_back(change.path);
            if (has_room && fallback == PatchedTree::Fallback::take_as_changed) {
                edits.push_back(change);
            }
        }
    }
    patched.tree = edits.empty() ? patched.tree : edit_tree(trees, patched.tree, edits, patched.made);
}

}  // namespace

void PatchedTree::apply(const Oid& before, std::vector<Change> changes, const Objects& objects, RebaseRules rules,
                        Fallback fallback) {
    rules.checks_references = false;
    const LayeredObjects all(made, objects);
    Trees trees(all);
    std::erase_if(changes, [&](const Change& change) { return trees.find(tree, change.path).leaf() == change.after; });
    // Only all changes together show that a file has moved.
    if (changes.empty() || merge_into(*this, before, changes, trees, rules)) {
        return;
    }
    // A deletion may make room for a directory of the same name, or the other way round.
    const auto rest = std::ranges::stable_partition(changes, [](const Change& one) { return !one.after.exists(); });
    apply_one_by_one(*this, before, {changes.begin(), rest.begin()}, trees, rules, fallback);
    apply_one_by_one(*this, before, rest, trees, rules, fallback);
}

}  // namespace ft
