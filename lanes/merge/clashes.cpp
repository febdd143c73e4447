#include "lanes/merge/clashes.hpp"

#include <map>
#include <set>

#include "lanes/lockfiles/lockfiles.hpp"
#include "lanes/merge/migrations.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

Finding clash(const Path& path, const Path& on_trunk, std::string reason) {
    return {.problem = {Code::conflict, path, std::move(reason)}, .moved = on_trunk};
}

/// A path's entry in the three trees of a merge.
struct Sides {
    Entry before;
    Entry after;
    Entry trunk;
};

/// A file that trunk has under `directory` and the base has not.
std::optional<Path> added_on_trunk(Trees& trees, const Path& directory, const Sides& sides) {
    for (const Change& change : diff_trees(trees, sides.before.subtree(), sides.trunk.subtree())) {
        if (!change.before.exists()) {
            return directory / change.path.str();
        }
    }
    return std::nullopt;
}

/// Judges `place`, which is the path of `change` or a directory above it.
std::optional<Finding> clash_at(Trees& trees, const Change& change, const Path& place, const Sides& sides) {
    const bool is_new = !change.before.exists();
    if (sides.after.is_tree() && is_new && place != change.path) {
        // A file that the base has too is one that this change deletes, and the merge table judges that.
        if (sides.trunk.leaf().exists() && !sides.before.leaf().exists()) {
            return clash(change.path, place, "needs " + place.str() + " to be a directory, and on trunk it is a file");
        }
        if (sides.before.is_tree() && !sides.trunk.is_tree()) {
            return clash(change.path, place, "is new in " + place.str() + "/, which trunk has removed");
        }
    }
    if (sides.trunk.is_tree() && !sides.after.is_tree() && (sides.before.is_tree() || sides.after.exists())) {
        if (const auto added = added_on_trunk(trees, place, sides)) {
            return clash(place, *added,
                         sides.before.is_tree() ? "is a directory that you removed, and trunk has added " + added->str()
                                                : "is a file in your change, and a directory on trunk");
        }
    }
    return std::nullopt;
}

/// Visits the directories in which both sides changed something, since no other can hold a clash between them.
struct SharedDirectories {
    Trees* trees;
    const std::function<bool(const Path&)>* is_made_again;
    std::vector<Finding> findings;

    void visit(const Path& directory, const MergeTrees& sides) {
        if (sides.trunk == sides.base || sides.trunk == sides.theirs || !sides.trunk || !sides.theirs) {
            return;
        }
        std::ranges::move(find_migration_clashes(*trees, directory, sides), std::back_inserter(findings));
        for (auto& found : find_lockfile_disagreements(*trees, {sides.base, sides.trunk, sides.theirs, sides.merged})) {
            if (const Path path = directory / found.lockfile; !*is_made_again || !(*is_made_again)(path)) {
                findings.push_back(clash(path, directory / found.changed_on_trunk.str(), std::move(found.reason)));
            }
        }
        const auto descend = [&](std::string_view name, const Entry& on_trunk, const Entry& merged) {
            if (on_trunk.is_tree() && merged.is_tree()) {
                const auto in = [&](const Oid& tree) { return trees->at(tree).find(name).subtree(); };
                visit(directory / name, {in(sides.base), on_trunk.id, in(sides.theirs), merged.id});
            }
            return true;
        };
        for_each_difference(trees->at(sides.trunk), trees->at(sides.merged), descend);
    }
};

}  // namespace

std::vector<Finding> find_tree_clashes(Trees& trees, const MergeTrees& sides,
                                       const std::function<bool(const Path&)>& is_made_again) {
    SharedDirectories shared{&trees, &is_made_again};
    shared.visit({}, sides);
    return std::move(shared.findings);
}

std::vector<Finding> find_directory_clashes(Trees& trees, const Step& step, const Oid& trunk_tree) {
    std::vector<Finding> findings;
    std::set<Path> removed;
    for (const Change& change : step.changes) {
        if (change.before.exists() && change.after.exists()) {
            continue;
        }
        Sides sides{{Mode::tree, step.tree_before}, {Mode::tree, step.tree_after}, {Mode::tree, trunk_tree}};
        Path place;
        for (const std::string_view name : split(change.path.str(), '/')) {
            place = place / name;
            for (Entry* side : {&sides.before, &sides.after, &sides.trunk}) {
                *side = trees.at(side->subtree()).find(name);
            }
            // A removed directory is judged once, not once for each file that was in it.
            if (sides.before.is_tree() && !sides.after.is_tree() && !removed.insert(place).second) {
                break;
            }
            if (auto finding = clash_at(trees, change, place, sides)) {
                findings.push_back(std::move(*finding));
                break;
            }
        }
    }
    return findings;
}

std::vector<Finding> find_case_clashes(Trees& trees, const Step& step) {
    // For each directory, its new names by their folded form.
    std::map<Path, std::map<std::string, Path>> new_names;
    for (const Change& change : step.changes) {
        for (Path path = change.path; !change.before.exists() && !path.is_root(); path = path.parent()) {
            if (trees.find(step.tree_before, path).exists()) {
                break;
            }
            new_names[path.parent()].try_emplace(fold_case(path.name()), path);
        }
    }
    std::vector<Finding> findings;
    for (const auto& [directory, names] : new_names) {
        for (const TreeItem& item : trees.at(trees.find(step.tree_after, directory).subtree()).items()) {
            const auto twin = names.find(fold_case(item.name));
            if (twin != names.end() && twin->second.name() != item.name) {
                const Path other = directory / item.name;
                findings.push_back(clash(twin->second, other, "differs from " + other.str() + " only in letter case"));
            }
        }
    }
    return findings;
}

}  // namespace ft
