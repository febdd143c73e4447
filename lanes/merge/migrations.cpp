#include "lanes/merge/migrations.hpp"

#include <map>
#include <set>

#include <fmt/core.h>
#include <re2/re2.h>

#include "lanes/merge/migration_names.hpp"
#include "notes/excerpt.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft {
namespace {

// A migration names its parents near its top, and may go on with megabytes of data.
constexpr std::size_t migration_head_bytes = 16 * kibibyte;
// Bounds the files of one side and directory that are read for their parents.
constexpr std::size_t migrations_read_max = 200;

/// The items of `merged` that `other` lacks.
std::vector<TreeItem> items_beyond(const Tree& other, const Tree& merged) {
    std::vector<TreeItem> items;
    for_each_difference(other, merged, [&](std::string_view name, const Entry& before, const Entry& after) {
        if (!before.exists()) {
            items.push_back({name, after});
        }
        return true;
    });
    return items;
}

/// What each side alone brought to a directory.
struct NewItems {
    Path directory;
    std::vector<TreeItem> trunk;
    std::vector<TreeItem> theirs;

    [[nodiscard]] Finding clash(std::string_view own, std::string_view trunks, std::string reason) const {
        return {.problem = {Code::conflict, directory / own, std::move(reason)}, .moved = directory / trunks};
    }
};

struct Series {
    Series(const Path& directory, const Tree& tree) {
        for (const TreeItem& item : tree.items()) {
            if (auto name = MigrationName::parse(directory, item.name)) {
                repeats = titles.try_emplace(name->number, name->title).first->second != name->title || repeats;
                last = !last || last->is_before(*name) ? std::move(name) : last;
            }
        }
    }

    std::map<std::vector<std::string>, std::string> titles;  ///< By number.
    std::optional<MigrationName> last;
    bool repeats = false;  ///< Its numbers are evidently not meant to be unique.
};

std::vector<Finding> find_taken_numbers(Trees& trees, const NewItems& added, const MergeTrees& sides) {
    std::vector<std::pair<std::string_view, MigrationName>> own;
    for (const TreeItem& item : added.theirs) {
        if (auto name = MigrationName::parse(added.directory, item.name)) {
            own.emplace_back(item.name, std::move(*name));
        }
    }
    if (own.empty() || Series(added.directory, trees.at(sides.base)).repeats) {
        return {};
    }
    std::map<std::vector<std::string>, std::pair<std::string_view, std::string>> taken;
    for (const TreeItem& item : added.trunk) {
        if (const auto name = MigrationName::parse(added.directory, item.name)) {
            taken.try_emplace(name->number, item.name, name->title);
        }
    }
    const Series on_trunk(added.directory, trees.at(sides.trunk));
    std::vector<Finding> findings;
    for (const auto& [file, name] : own) {
        if (const auto rival = taken.find(name.number);
            rival != taken.end() && rival->second.second != name.title && !on_trunk.repeats) {
            findings.push_back(
                added.clash(file, rival->second.first,
                            fmt::format("has the same number as {}, which is new on trunk: the next free number is {}",
                                        (added.directory / rival->second.first).str(), on_trunk.last->next_number())));
        }
    }
    return findings;
}

/// Where a migration of Alembic or Django says that it stands.
struct Ancestry {
    std::string_view file;
    std::string id;
    std::set<std::string> parents;
};

std::optional<Ancestry> alembic_ancestry(std::string_view file, std::string_view text) {
    static const RE2 revision(R"re((?m)^revision\b[^=\n]*=\s*["']([^"'\n]+))re");
    static const RE2 down_revision(R"re((?m)^down_revision\b[^=\n]*=\s*(\([^)]*|\[[^\]]*|[^#\n]*))re");
    static const RE2 new_branch(R"re((?m)^branch_labels\b[^=\n]*=\s*[(\[]?\s*["'])re");
    static const RE2 quoted(R"re(["']([^"'\n]+)["'])re");
    Ancestry ancestry{file};
    std::string parents;
    if (!RE2::PartialMatch(text, revision, &ancestry.id) || !RE2::PartialMatch(text, down_revision, &parents) ||
        RE2::PartialMatch(text, new_branch)) {
        return std::nullopt;
    }
    re2::StringPiece rest(parents);
    for (std::string parent; RE2::FindAndConsume(&rest, quoted, &parent);) {
        ancestry.parents.insert(parent);
    }
    if (ancestry.parents.empty()) {
        ancestry.parents.insert("None");
    }
    return ancestry;
}

/// Only dependencies within the app count, and the app is taken to be named as the folder above `migrations`.
std::optional<Ancestry> django_ancestry(std::string_view file, std::string_view text, std::string_view app) {
    static const RE2 dependencies(R"((?m)^\s+dependencies\s*=\s*\[([^\]]*))");
    static const RE2 dependency(R"re(\(\s*["'](\w+)["']\s*,\s*["'](\w+)["'])re");
    std::string listed;
    if (!text.contains("migrations.Migration") || file.contains("_squashed_") ||
        !RE2::PartialMatch(text, dependencies, &listed)) {
        return std::nullopt;
    }
    Ancestry ancestry{file, std::string(cut(file, '.').first)};
    re2::StringPiece rest(listed);
    for (std::string label, parent; RE2::FindAndConsume(&rest, dependency, &label, &parent);) {
        if (label == app) {
            ancestry.parents.insert(parent);
        }
    }
    return ancestry;
}

std::vector<Ancestry> ancestries_of(const Objects& objects, const Path& directory, std::span<const TreeItem> items) {
    std::vector<Ancestry> found;
    const Path app = directory.parent();
    for (const TreeItem& item : items.first(std::min(items.size(), migrations_read_max))) {
        if (item.entry.is_file() && item.name.ends_with(".py")) {
            const ObjectPtr blob = objects.read(item.entry.id, ObjectType::blob);
            const std::string_view text = std::string_view(blob->data).substr(0, migration_head_bytes);
            if (auto ancestry = text.contains("down_revision") ? alembic_ancestry(item.name, text)
                                                               : django_ancestry(item.name, text, app.name())) {
                found.push_back(std::move(*ancestry));
            }
        }
    }
    return found;
}

/// The last of `migrations` in the line that goes on from `first`.
const Ancestry& head_after(const Ancestry& first, const std::vector<Ancestry>& migrations) {
    const Ancestry* head = &first;
    for (std::size_t steps = 0; steps < migrations.size(); ++steps) {
        const auto next =
            std::ranges::find_if(migrations, [&](const Ancestry& each) { return each.parents.contains(head->id); });
        head = next == migrations.end() ? head : &*next;
    }
    return *head;
}

/// Both tools refuse to migrate while a series has two heads.
std::vector<Finding> find_forks(const Objects& objects, const NewItems& added) {
    const std::vector<Ancestry> own = ancestries_of(objects, added.directory, added.theirs);
    const std::vector<Ancestry> on_trunk = own.empty() ? own : ancestries_of(objects, added.directory, added.trunk);
    const auto shown = [](std::string_view id) { return printable(masked_excerpt(id, 100)); };
    for (const Ancestry& mine : own) {
        for (const Ancestry& rival : on_trunk) {
            const std::string rival_path = (added.directory / rival.file).str();
            if (mine.id == rival.id) {
                return {added.clash(
                    mine.file, rival.file,
                    fmt::format("has the same revision as {}, which is new on trunk: give it another, after {}",
                                rival_path, shown(head_after(rival, on_trunk).id)))};
            }
            const auto parent =
                std::ranges::find_if(mine.parents, [&](const std::string& id) { return rival.parents.contains(id); });
            if (parent != mine.parents.end()) {
                return {added.clash(mine.file, rival.file,
                                    fmt::format("and {}, which is new on trunk, both follow {}, which would leave two "
                                                "heads: make yours follow {}",
                                                rival_path, shown(*parent), shown(head_after(rival, on_trunk).id)))};
            }
        }
    }
    return {};
}

}  // namespace

std::vector<Finding> find_migration_clashes(Trees& trees, const Path& directory, const MergeTrees& sides) {
    NewItems added{directory, {}, items_beyond(trees.at(sides.trunk), trees.at(sides.merged))};
    if (!added.theirs.empty()) {
        added.trunk = items_beyond(trees.at(sides.theirs), trees.at(sides.merged));
    }
    if (added.trunk.empty()) {
        return {};
    }
    std::vector<Finding> findings = find_taken_numbers(trees, added, sides);
    return findings.empty() ? find_forks(trees.objects(), added) : findings;
}

}  // namespace ft
