#include "lanes/references/imports.hpp"

#include <deque>
#include <map>

#include "lanes/references/read/read_facts.hpp"
#include "lanes/references/resolve/languages.hpp"
#include "lanes/references/words/memo.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft::references {
namespace {

// Past this many files the graph is not worth its time, and every file counts as reached.
constexpr std::size_t graphed_files_max = 50'000;
constexpr std::size_t recent_imports_bytes_max = 16 * mebibyte;

/// The modules that a file names, as it spells them.
struct Imports {
    std::vector<std::string> specifiers;

    [[nodiscard]] std::size_t size_bytes() const { return specifiers.size() * 64; }
};

Imports imports_in(const Facts& facts) {
    std::set<std::string> named;
    for (const Reference& reference : facts.references) {
        if (reference.form == Form::module) {
            named.insert(reference.name);
        }
        // In `from a import b`, `b` may be a module too.
        if (facts.family == Family::python && reference.form == Form::member &&
            reference.operand != ReferenceId::none && facts.at(reference.operand).form == Form::module) {
            const std::string& package = facts.at(reference.operand).name;
            named.insert(package + (package.ends_with('.') ? "" : ".") + reference.name);
        }
    }
    return {{named.begin(), named.end()}};
}

/// Which files each file of one tree needs.
class ImportGraph {
public:
    ImportGraph(Trees& trees, const Oid& tree, const SyntaxCache& syntax)
        : library_(trees, syntax), project_(library_, tree), syntax_(&syntax) {}

    /// None if the file cannot be parsed, and so may need any.
    [[nodiscard]] std::optional<std::vector<Path>> needs_of(const Path& path) {
        const Source* source = family_of(path) ? project_.file(path) : nullptr;
        if (source == nullptr || !source->entry.is_file()) {
            return std::vector<Path>{};
        }
        const auto imports = imports_of(*source);
        if (!imports) {
            return std::nullopt;
        }
        Sources needed = project_.peers(*source);
        for (const std::string& specifier : imports->specifiers) {
            std::ranges::for_each(project_.modules(*source, specifier),
                                  [&](const Source* module) { add_module(*module, path, needed); });
        }
        add_above(path, "conftest.py", needed);
        add_above(path, "__init__.py", needed);
        std::vector<Path> paths;
        std::ranges::transform(needed, std::back_inserter(paths), &Source::path);
        return paths;
    }

private:
    [[nodiscard]] std::shared_ptr<const Imports> imports_of(const Source& source) const {
        static Memo<Imports> memo(recent_imports_bytes_max);
        const Language language = *language_of(source.path);
        return memo.find_or_make(std::string(source.entry.id.raw()) + static_cast<char>(language), [&] {
            const auto facts = read_facts(language, source.entry.id, library_.trees().objects(), *syntax_);
            return facts ? std::make_shared<const Imports>(imports_in(*facts)) : nullptr;
        });
    }

    void add_module(const Source& module, const Path& from, Sources& needed) {
        const std::string_view suffix = from.name().substr(from.name().rfind('.'));
        module.entry.is_tree()
            ? void(std::ranges::copy(project_.files_in(module.path, suffix), std::back_inserter(needed)))
            : needed.push_back(&module);
    }

    /// Python runs these files before any module below them.
    void add_above(const Path& path, std::string_view name, Sources& needed) {
        for (const Path& directory :
             family_of(path) == Family::python ? directories_above(path) : std::vector<Path>{}) {
            if (const Source* file = project_.file(directory / name)) {
                needed.push_back(file);
            }
        }
    }

    Library library_;
    Project project_;
    const SyntaxCache* syntax_;
};

/// Imports do not show what a linker joins, what a crate's macros use, or which classes Java finds by their names.
bool reaches_its_whole_family(const Path& path) {
    const bool is_header = path.name().substr(path.name().rfind('.')).starts_with(".h");
    return family_of(path) == Family::rust || family_of(path) == Family::java ||
           (family_of(path) == Family::c && !is_header);
}

using Users = std::multimap<Path, Path>;

/// Returns the files that cannot be parsed.
std::vector<Path> add_users(Users& users, ImportGraph graph, const std::vector<Change>& files) {
    std::vector<Path> unclear;
    for (const Change& file : files) {
        const auto needs = graph.needs_of(file.path);
        needs ? void(std::ranges::for_each(*needs, [&](const Path& needed) { users.emplace(needed, file.path); }))
              : unclear.push_back(file.path);
    }
    return unclear;
}

}  // namespace

std::set<Path> files_reached(const std::vector<Change>& changes, const Oid& before, const Oid& after, Trees& trees,
                             const SyntaxCache& syntax) {
    const std::vector<Change> files = diff_trees(trees, {}, after);
    std::set<Path> all;
    std::ranges::transform(files, std::inserter(all, all.end()), &Change::path);
    if (files.size() > graphed_files_max ||
        std::ranges::any_of(changes, [](const Change& change) { return !family_of(change.path); })) {
        return all;
    }
    Users users;
    std::vector<Path> waiting = add_users(users, {trees, after, syntax}, files);
    // An import of a file that has gone leads nowhere now.
    if (std::ranges::any_of(changes, [](const Change& change) { return !change.after.exists(); })) {
        add_users(users, {trees, before, syntax}, files);
    }
    std::ranges::transform(changes, std::back_inserter(waiting), &Change::path);
    std::set<Family> whole_families;
    std::set<Path> reached;
    while (!waiting.empty()) {
        const Path path = std::move(waiting.back());
        waiting.pop_back();
        if (!reached.insert(path).second) {
            continue;
        }
        const auto [first, last] = users.equal_range(path);
        std::transform(first, last, std::back_inserter(waiting), [](const auto& use) { return use.second; });
        if (reaches_its_whole_family(path) && whole_families.insert(*family_of(path)).second) {
            std::ranges::copy_if(all, std::back_inserter(waiting),
                                 [&](const Path& other) { return family_of(other) == family_of(path); });
        }
    }
    std::erase_if(reached, [&](const Path& path) { return !all.contains(path); });
    return reached;
}

std::set<Path> files_needed(const std::vector<Path>& roots, std::size_t files_max, const Oid& tree, Trees& trees,
                            const SyntaxCache& syntax) {
    ImportGraph graph(trees, tree, syntax);
    std::set<Path> needed(roots.begin(), roots.end());
    std::deque<Path> waiting(roots.begin(), roots.end());
    for (std::size_t read = 0; !waiting.empty() && read < files_max; ++read, waiting.pop_front()) {
        for (const Path& path : graph.needs_of(waiting.front()).value_or(std::vector<Path>{})) {
            if (needed.insert(path).second) {
                waiting.push_back(path);
            }
        }
    }
    return needed;
}

}  // namespace ft::references
