#include "lanes/references/resolve/project.hpp"

#include <deque>

#include "lanes/merge/line_diff.hpp"
#include "lanes/references/resolve/languages.hpp"

namespace ft::references {
namespace {

// Bounds the search of a whole tree for headers and Java packages, which takes the shallowest directories first.
constexpr std::size_t listed_directories_max = 5000;

}  // namespace

Entry Project::entry_at(const Path& path) const {
    return library_->trees().find(root_, path);
}

const Source& Project::source_at(const Path& path) {
    const auto found = sources_.find(path);
    return found != sources_.end() ? found->second : sources_.emplace(path, Source{path, entry_at(path)}).first->second;
}

const Source* Project::file(const Path& path) {
    const Source& source = source_at(path);
    return source.entry.is_blob() ? &source : nullptr;
}

const Source* Project::directory(const Path& path) {
    const Source& source = source_at(path);
    return source.entry.is_tree() ? &source : nullptr;
}

Sources Project::files_in(const Path& directory, std::string_view suffix) {
    Sources files;
    for (const TreeItem& item : library_->trees().at(entry_at(directory).subtree()).items()) {
        if (item.entry.is_file() && item.name.ends_with(suffix)) {
            const Path path = directory / item.name;
            files.push_back(&sources_.try_emplace(path, Source{path, item.entry}).first->second);
        }
    }
    return files;
}

ObjectPtr Project::content(const Path& path) const {
    return content_of(library_->trees().objects(), entry_at(path));
}

bool Project::mentions(const Source& source, std::string_view name) const {
    const Summary* summary = library_->summary_of(source.entry.id);
    // A macro of Rust has a `!` that is no part of the word.
    return summary == nullptr || unknown_.contains(source.path) ||
           summary->words.contains(word_of(cut(name, '!').first));
}

void Project::list_tree() {
    by_last_name_.emplace();
    std::deque<std::pair<Path, Oid>> waiting{{Path{}, root_}};
    for (std::size_t count = 0; !waiting.empty(); waiting.pop_front()) {
        const auto& [path, id] = waiting.front();
        const auto listing = Library::listing_of(id, library_->trees());
        for (const std::string& header : listing->headers) {
            by_last_name_->emplace(header, path / header);
        }
        if (listing->has_java) {
            by_last_name_->emplace(path.name(), path);
        }
        for (const auto& [name, child] : listing->directories) {
            if (++count < listed_directories_max) {
                waiting.emplace_back(path / name, child);
            }
        }
    }
}

Sources Project::ending_with(std::string_view suffix) {
    if (!by_last_name_) {
        list_tree();
    }
    Sources found;
    const std::string ending = '/' + std::string(suffix);
    const auto [first, last] = by_last_name_->equal_range(suffix.substr(suffix.rfind('/') + 1));
    for (auto each = first; each != last; ++each) {
        if (each->second.str() == suffix || each->second.str().ends_with(ending)) {
            found.push_back(&source_at(each->second));
        }
    }
    return found;
}

const Sources& Project::modules(const Source& from, const std::string& specifier) {
    const std::pair key(&from, specifier);
    if (!modules_.contains(key)) {
        Sources found = rules_of(*family_of(from.path)).find_modules(*this, from, specifier);
        std::erase(found, nullptr);
        modules_[key] = std::move(found);
    }
    return modules_[key];
}

const Sources& Project::peers(const Source& from) {
    if (!peers_.contains(&from)) {
        const auto find_peers = rules_of(*family_of(from.path)).find_peers;
        Sources found = find_peers != nullptr ? find_peers(*this, from) : Sources{};
        std::erase(found, &from);
        peers_[&from] = std::move(found);
    }
    return peers_[&from];
}

std::optional<Path> path_from(Path directory, std::string_view relative) {
    for (const std::string_view name : split(relative, '/')) {
        if (name == ".." && directory.is_root()) {
            return std::nullopt;
        }
        directory = name == ".." ? directory.parent() : name.empty() || name == "." ? directory : directory / name;
    }
    return directory;
}

std::vector<Path> directories_above(const Path& path) {
    std::vector<Path> directories{path.parent()};
    while (!directories.back().is_root()) {
        directories.push_back(directories.back().parent());
    }
    return directories;
}

}  // namespace ft::references
