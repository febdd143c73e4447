#include "notes/git/tree_edit.hpp"

#include <algorithm>
#include <map>

#include "notes/git/hash.hpp"

namespace ft {
namespace {

struct Edit {
    std::string_view path;  ///< From the directory in hand.
    Entry entry;
};

/// The edits of one name in a directory.
struct NameEdits {
    std::optional<Entry> leaf;
    std::vector<Edit> below;
};

std::map<std::string_view, NameEdits> group_by_name(std::span<const Edit> edits) {
    std::map<std::string_view, NameEdits> groups;
    for (const Edit& edit : edits) {
        const auto [name, rest] = cut(edit.path, '/');
        if (rest.empty()) {
            groups[name].leaf = edit.entry;
        } else {
            groups[name].below.push_back({rest, edit.entry});
        }
    }
    return groups;
}

/// `tree` with each of `edits` put in, replaced or, where its id is none, taken out. They are in git's order.
TreeBuilder splice(const Tree& tree, std::span<const TreeItem> edits) {
    TreeBuilder result;
    result.reserve(tree, edits);
    std::size_t next = 0;
    for (const TreeItem& edit : edits) {
        const std::size_t at = tree.position_of(edit, next);
        result.add(tree, next, at);
        next = at < tree.size() && compare_items(tree.at(at), edit) == 0 ? at + 1 : at;
        if (edit.entry.id) {
            result.add(edit);
        }
    }
    result.add(tree, next, tree.size());
    return result;
}

/// The new id of `directory`, or none if it is left empty.
Oid edit_directory(Trees& trees, const Oid& directory, std::span<const Edit> edits, ObjectSet& made) {
    const Tree& tree = trees.at(directory);
    std::vector<TreeItem> replacements;
    for (const auto& [name, group] : group_by_name(edits)) {
        const Entry old_entry = tree.find(name);
        const Entry leaf = group.leaf.value_or(old_entry.leaf());
        const Oid subtree =
            group.below.empty() ? old_entry.subtree() : edit_directory(trees, old_entry.subtree(), group.below, made);
        // A directory that holds only empty ones has no path to delete, and gives way to a file.
        const bool leaf_wins = leaf.exists() && (!subtree || group.below.empty());
        ensure(leaf_wins || !leaf.exists(), "no path is both a file and a directory");
        // A file and a directory of one name sort apart, so one that replaces the other also takes it out.
        if (old_entry.exists() && old_entry.is_tree() == leaf_wins) {
            replacements.push_back({name, {old_entry.mode, {}}});
        }
        replacements.push_back({name, leaf_wins ? leaf : Entry{Mode::tree, subtree}});
    }
    std::ranges::sort(replacements, [](const TreeItem& a, const TreeItem& b) { return compare_items(a, b) < 0; });
    TreeBuilder edited = splice(tree, replacements);
    return edited.empty() ? Oid{} : add_object(made, std::move(edited).finish(), directory);
}

}  // namespace

Oid edit_tree(Trees& trees, const Oid& root, std::span<const Change> changes, ObjectSet& made) {
    std::vector<Edit> edits;
    edits.reserve(changes.size());
    for (const Change& change : changes) {
        edits.push_back({change.path.str(), change.after});
    }
    const Oid edited = edit_directory(trees, root, edits, made);
    return edited ? edited : add_object(made, ObjectType::tree, {});
}

}  // namespace ft
