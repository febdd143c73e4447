#include "lanes/references/resolve/library.hpp"

#include "lanes/references/read/read_facts.hpp"
#include "lanes/references/words/memo.hpp"

namespace ft::references {
namespace {

// One check may take this much. Each bounds its time to a few seconds even if nothing is remembered.
constexpr std::size_t checked_files_max = 2000;
constexpr std::size_t checked_facts_bytes_max = 256 * mebibyte;
constexpr std::size_t summarized_files_max = 10'000;
constexpr std::size_t lookup_steps_max = 20'000'000;
// The facts of about 400 usual files, and the words of about 5,000.
constexpr std::size_t recent_facts_bytes_max = 48 * mebibyte;
constexpr std::size_t recent_summaries_bytes_max = 8 * mebibyte;
constexpr std::size_t recent_listings_bytes_max = 8 * mebibyte;

Summary summarize(std::string_view text) {
    Summary summary{WordSet::of_text(text)};
    for (const std::string_view line : text.contains("include") ? split(text, '\n') : std::vector<std::string_view>{}) {
        const std::string_view directive = trim(line).starts_with('#') ? trim(trim(line).substr(1)) : "";
        const std::size_t open = directive.starts_with("include") ? directive.find_first_of("\"<") : std::string::npos;
        const std::size_t close = open == std::string::npos ? open : directive.find_first_of("\">", open + 1);
        if (close != std::string::npos) {
            summary.includes.emplace_back(directive.substr(open, close + 1 - open));
        }
    }
    return summary;
}

Listing list_directory(const Tree& tree) {
    Listing listing;
    for (const TreeItem& item : tree.items()) {
        const std::string_view extension = item.name.substr(item.name.rfind('.') + 1);
        if (item.entry.is_tree()) {
            if (!item.name.starts_with('.') && item.name != "node_modules") {
                listing.directories.emplace_back(item.name, item.entry.id);
            }
        } else if (extension == "h" || extension == "hh" || extension == "hpp" || extension == "hxx") {
            listing.headers.emplace_back(item.name);
        } else {
            listing.has_java = listing.has_java || extension == "java";
        }
    }
    return listing;
}

}  // namespace

const Facts* Library::facts_of(const Path& path, const Entry& entry) {
    static Memo<Facts> memo(recent_facts_bytes_max);
    if (!entry.is_file() || !family_of(path)) {
        return nullptr;
    }
    const std::pair key(*language_of(path), entry.id);
    if (const auto found = facts_.find(key); found != facts_.end()) {
        return found->second.get();
    }
    if (!is_within_bounds()) {
        return nullptr;
    }
    const auto facts = memo.find_or_make(std::string(entry.id.raw()) + static_cast<char>(key.first), [&] {
        auto made = read_facts(key.first, entry.id, trees_->objects(), *syntax_);
        return made ? std::make_shared<const Facts>(std::move(*made)) : nullptr;
    });
    facts_bytes_ += facts ? facts->size_bytes() : 0;
    return (facts_[key] = facts).get();
}

const Summary* Library::summary_of(const Oid& blob) {
    static Memo<Summary> memo(recent_summaries_bytes_max);
    if (const auto found = summaries_.find(blob); found != summaries_.end()) {
        return found->second.get();
    }
    if (summaries_.size() >= summarized_files_max) {
        return nullptr;
    }
    const auto make = [&] {
        return std::make_shared<const Summary>(summarize(trees_->objects().read(blob, ObjectType::blob)->data));
    };
    return (summaries_[blob] = memo.find_or_make(blob.raw(), make)).get();
}

const SyntaxTree* Library::syntax_of(const Path& path, const Entry& entry) {
    if (!settings_.contains(entry.id) && settings_.size() < checked_files_max) {
        settings_[entry.id] = syntax_->tree_of(path, entry, trees_->objects());
    }
    return settings_.contains(entry.id) ? settings_[entry.id].get() : nullptr;
}

std::shared_ptr<const Listing> Library::listing_of(const Oid& tree, Trees& trees) {
    static Memo<Listing> memo(recent_listings_bytes_max);
    return memo.find_or_make(tree.raw(),
                             [&] { return std::make_shared<const Listing>(list_directory(trees.at(tree))); });
}

bool Library::is_within_bounds() const {
    return facts_.size() < checked_files_max && facts_bytes_ < checked_facts_bytes_max;
}

bool Library::take_step() {
    return ++steps_ <= lookup_steps_max;
}

}  // namespace ft::references
