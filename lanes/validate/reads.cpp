#include "lanes/validate/reads.hpp"

#include <fmt/core.h>

#include "lanes/validate/captured_reads.hpp"
#include "lanes/validate/read_tracking.hpp"
#include "lanes/validate/symbol_reads.hpp"
#include "notes/excerpt.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

/// The path that a read of `path` really depends on: a symlink or submodule on the way to it, if there is one.
Path depended_on(Trees& trees, const Oid& root, const Path& path) {
    Entry entry{Mode::tree, root};
    for (std::string_view rest = path.str(); rest.contains('/');) {
        const auto [name, below] = cut(rest, '/');
        entry = trees.at(entry.subtree()).find(name);
        if (entry.mode == Mode::symlink || entry.mode == Mode::submodule) {
            return Path(path.str().substr(0, path.str().size() - below.size() - 1));
        }
        rest = below;
    }
    return path;
}

/// Checks one proposal's reads against one trunk.
struct Checker {
    const Proposal* proposal;
    Oid trunk_tree;
    Trees* trees;
    ValidationCache* cache;
    const ReadRules* rules;
    CapturedReads meanings{*trees, *rules->syntax, cache->diffs, proposal->base_tree, trunk_tree};
    std::optional<std::optional<UsedNames>> used_names;  ///< Worked out on first use.
    std::optional<std::pair<Path, LineDiff>> last_diff;

    [[nodiscard]] bool is_captured(const Read& read) const {
        return std::ranges::binary_search(proposal->captured, read);
    }

    /// Whoever has been shown trunk's version of a file knows what a search or a listing would now find of it.
    [[nodiscard]] bool has_seen(const Change& moved) const {
        return is_captured(VersionRead{moved.path, moved.after.id});
    }

    [[nodiscard]] bool has_seen_directory(const Read& read) const {
        const auto is_version = [](const Read& other) { return other.is<VersionRead>(); };
        if (std::ranges::none_of(proposal->captured, is_version) ||
            !(read.is<ListingRead>() || (read.is<ContentRead>() && trees->find(trunk_tree, read.path()).is_tree()))) {
            return false;
        }
        const std::vector<Change> moves = changes_under(read, proposal->base_tree, trunk_tree, *trees);
        return !moves.empty() && std::ranges::all_of(moves, [&](const Change& moved) { return has_seen(moved); });
    }

    [[nodiscard]] bool writes_file(const Path& path, const Entry& at_base) const {
        const Entry at_head = trees->find(proposal->steps.back().tree_after, path);
        return !at_base.is_tree() && !at_head.is_tree() && at_head != at_base;
    }

    [[nodiscard]] std::optional<Finding> check_content(const Path& path, const Entry& at_base,
                                                       const Entry& on_trunk) const {
        if (at_base == on_trunk || writes_file(path, at_base)) {
            return std::nullopt;
        }
        Finding finding = Finding::at(path, Code::stale_read,
                                      !at_base.exists()    ? "was added after you found it absent"
                                      : !on_trunk.exists() ? "was deleted after you read it"
                                                           : "changed after you read it");
        finding.problem.path = path.is_root() ? Path(".") : path;
        return finding;
    }

    [[nodiscard]] std::optional<Finding> check_listing(const Path& path, const Entry& at_base,
                                                       const Entry& on_trunk) const {
        if (same_listing(*trees, at_base, on_trunk)) {
            return std::nullopt;
        }
        const Path shown((path.is_root() ? "." : path.str()) + '/');
        return Finding{{Code::stale_read, shown, "holds other names than when you listed it", {}, {}}, path, true};
    }

    [[nodiscard]] std::optional<Finding> check_lines(const LinesRead& read, const Entry& at_base,
                                                     const Entry& on_trunk) {
        if (at_base.id == on_trunk.id) {
            return std::nullopt;
        }
        // Reads are sorted, so those of one file follow each other.
        if (!last_diff || last_diff->first != read.path) {
            last_diff.emplace(read.path, cache->diffs.between(trees->objects(), at_base, on_trunk));
        }
        const LineDiff& diff = last_diff->second;
        const auto first =
            std::ranges::partition_point(diff.hunks, [&](const Hunk& hunk) { return hunk.old_end < read.lines.first; });
        const std::span<const Hunk> hunks(first, std::partition_point(first, diff.hunks.end(), [&](const Hunk& hunk) {
                                              return disturbs(hunk, read.lines);
                                          }));
        if (hunks.empty() && on_trunk.is_blob()) {
            return std::nullopt;
        }
        return Finding::at(read.path, Code::stale_read,
                           fmt::format("changed in lines {}-{} after you read them", read.lines.first, read.lines.last),
                           is_binary(diff.new_blob->data) ? "" : quote_hunks(diff, hunks));
    }

    [[nodiscard]] std::optional<Finding> check_exactly(const Read& read) {
        const Entry found = trees->find(proposal->base_tree, read.path());
        const Path path = found.exists() ? read.path() : depended_on(*trees, proposal->base_tree, read.path());
        const Entry at_base = found.exists() ? found : trees->find(proposal->base_tree, path);
        const Entry on_trunk = trees->find(trunk_tree, path);
        if (path != read.path()) {
            return check_content(path, at_base, on_trunk);
        }
        if (read.is<ListingRead>()) {
            return check_listing(path, at_base, on_trunk);
        }
        if (const auto* lines = read.as<LinesRead>()) {
            return check_lines(*lines, at_base, on_trunk);
        }
        if (const auto* version = read.as<VersionRead>(); version != nullptr && version->blob != at_base.id) {
            const std::string reason = "is not the version that you read, " + version->blob.abbreviated();
            return version->blob == on_trunk.id ? std::nullopt
                                                : std::optional(Finding::at(path, Code::stale_read, reason));
        }
        return check_content(path, at_base, on_trunk);
    }

    /// The names to which a captured read of `path` is narrowed. Null if it is not: a change relies on the lines
    /// around its edits without naming them, so a file that it writes is never narrowed.
    [[nodiscard]] const UsedNames* names_for(const Path& path) {
        if (rules->by != ReadsBy::symbol || writes_file(path, trees->find(proposal->base_tree, path)) ||
            std::ranges::count(rules->whole_work, path, &Change::path) > 0) {
            return nullptr;
        }
        if (!used_names) {
            const auto own = diff_trees(*trees, proposal->base_tree, proposal->steps.back().tree_after);
            used_names =
                names_used_by(rules->whole_work.empty() ? own : rules->whole_work, trees->objects(), cache->diffs);
        }
        return *used_names ? &**used_names : nullptr;
    }

    [[nodiscard]] bool holds_by_meaning(const Read& read) {
        Entry seen = trees->find(proposal->base_tree, read.path());
        if (const auto* version = read.as<VersionRead>()) {
            if (trees->objects().type_of(version->blob) != ObjectType::blob) {
                return false;
            }
            seen.id = version->blob;
            return meanings.means_the_same(read.path(), seen, names_for(read.path()));
        }
        if (meanings.carry(read)) {
            return true;
        }
        const UsedNames* names = seen.is_file() ? names_for(read.path()) : nullptr;
        return names != nullptr && meanings.means_the_same(read.path(), seen, names);
    }

    [[nodiscard]] std::optional<Finding> check(const Read& read) {
        const auto* symbol = read.as<SymbolRead>();
        std::optional<Finding> finding = symbol != nullptr ? std::nullopt : check_exactly(read);
        if (finding && has_seen_directory(read)) {
            return std::nullopt;
        }
        if (symbol == nullptr &&
            (!finding || !is_captured(read) || read.is<ListingRead>() || finding->moved != read.path())) {
            return finding;
        }
        const Path place = is_captured(read) ? meanings.place_of(read.path()) : read.path();
        const Change file{place, trees->find(proposal->base_tree, read.path()), trees->find(trunk_tree, place)};
        const std::tuple key(read, file.after.id, rules->by);
        if (file.after.mode == file.before.mode && cache->holding.contains(key)) {
            return std::nullopt;
        }
        if (symbol != nullptr) {
            finding = check_symbol(*symbol, file, is_captured(read), trees->objects(), *rules->syntax);
        } else if (holds_by_meaning(read)) {
            finding.reset();
        } else if (place != read.path()) {
            finding->problem.reason = fmt::format("was moved to {}, and changed, after you read it", place.str());
            finding->problem.quote.clear();
            finding->moved = place;
        }
        if (!finding) {
            cache->holding.insert(key);
        }
        return finding;
    }

    /// The first of `searches` that the move of one file makes stale.
    [[nodiscard]] std::optional<std::string> first_stale(const std::vector<const SearchRead*>& searches,
                                                         const Change& moved, const auto& is_excused) const {
        const Objects& objects = trees->objects();
        const ObjectPtr before = content_of(objects, moved.before);
        const ObjectPtr after = content_of(objects, moved.after);
        for (const SearchRead* search : searches) {
            if (!has_text(before->data, search->text) && !has_text(after->data, search->text)) {
                continue;
            }
            const LineDiff& diff = cache->diffs.between(objects, moved.before, moved.after);
            const auto finds = [&](const Hunk& hunk) {
                return has_text(diff.removed(hunk), search->text) || has_text(diff.added(hunk), search->text);
            };
            if (std::ranges::any_of(diff.hunks, finds) && !is_excused(*search)) {
                return search->text;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::vector<Change> moves_that_may_matter(const std::vector<const SearchRead*>& searches) const {
        if (rules->summaries == nullptr) {
            return diff_trees(*trees, proposal->base_tree, trunk_tree);
        }
        std::vector<std::string_view> texts;
        std::ranges::transform(searches, std::back_inserter(texts), &SearchRead::text);
        return rules->summaries->changes_that_may_hold(texts, proposal->base_tree, trunk_tree, *trees);
    }

    void check_searches(const std::vector<const SearchRead*>& searches, std::vector<Finding>& findings) {
        for (const Change& moved : moves_that_may_matter(searches)) {
            const std::pair key(moved.before.id, moved.after.id);
            if (!cache->stale_searches.contains(key)) {
                cache->stale_searches[key] = first_stale(searches, moved, [](const SearchRead&) { return false; });
            }
            if (!cache->stale_searches[key] || has_seen(moved)) {
                continue;
            }
            // What excuses a search may end with a change to another file, so it is not remembered.
            const auto is_excused = [&](const SearchRead& search) {
                return is_captured(search) && meanings.keeps_matches(meanings.with_move(moved), search.text);
            };
            if (const auto text = first_stale(searches, moved, is_excused)) {
                findings.push_back(
                    Finding::at(moved.path, Code::stale_read,
                                fmt::format("gained or lost a line with \"{}\" after you searched for it",
                                            masked_excerpt(*text, 100))));
                findings.back().sought = *text;
            }
        }
    }
};

}  // namespace

Refusable<void> check_read_lines(const Proposal& proposal, Trees& trees) {
    std::map<Oid, std::size_t> line_counts;
    for (const Read& each : proposal.reads) {
        if (!each.is<LinesRead>() || depended_on(trees, proposal.base_tree, each.path()) != each.path()) {
            continue;
        }
        const LinesRead& read = *each.as<LinesRead>();
        const Entry entry = trees.find(proposal.base_tree, read.path);
        if (!line_counts.contains(entry.id)) {
            line_counts[entry.id] = Lines(content_of(trees.objects(), entry)->data).size();
        }
        const std::size_t count = line_counts[entry.id];
        if (!entry.is_blob() || read.lines.first > std::max<std::size_t>(count, 1)) {
            return refuse(Code::bad_option,
                          fmt::format("read-lines={}-{}:{} names lines that the base, {}, does not have: {}",
                                      read.lines.first, read.lines.last, read.path.str(), proposal.base.abbreviated(),
                                      entry.is_blob() ? fmt::format("the file has {}", count) : "it has no such file"),
                          "count lines in the file as it was before your commits, or use read=PATH");
        }
    }
    return {};
}

std::vector<Finding> find_stale_reads(const Proposal& proposal, const Oid& trunk_tree, Trees& trees,
                                      ValidationCache& cache, const ReadRules& rules) {
    Checker checker{&proposal, trunk_tree, &trees, &cache, &rules};
    std::vector<Finding> findings;
    std::vector<const SearchRead*> searches;
    for (const Read& read : proposal.reads) {
        if (const auto* search = read.as<SearchRead>()) {
            searches.push_back(search);
        } else if (auto finding = checker.check(read)) {
            findings.push_back(std::move(*finding));
        }
    }
    if (!searches.empty()) {
        checker.check_searches(searches, findings);
    }
    return findings;
}

std::vector<Change> changes_under(const Read& read, const Oid& before_tree, const Oid& after_tree, Trees& trees) {
    const Entry before = trees.find(before_tree, read.path());
    const Entry after = trees.find(after_tree, read.path());
    std::vector<Change> changes;
    if (before.leaf() != after.leaf()) {
        changes.push_back({read.path(), before.leaf(), after.leaf()});
    }
    for (Change& change : diff_trees(trees, before.subtree(), after.subtree())) {
        const auto is_in = [&](const Entry& side) {
            const Entry named = trees.at(side.subtree()).find(change.path.first_name());
            return std::pair(named.exists(), named.is_tree());
        };
        if (!read.is<ListingRead>() || is_in(before) != is_in(after)) {
            changes.push_back({read.path() / change.path.str(), change.before, change.after});
        }
    }
    return changes;
}

NotedRead note_read(const Read& read, const Oid& base_tree, Trees& trees) {
    if (read.is<SearchRead>()) {
        return {read, {}, false};
    }
    const Entry entry = trees.find(base_tree, read.path());
    const auto* version = read.as<VersionRead>();
    NotedRead noted =
        version != nullptr ? NotedRead{read, version->blob, false} : NotedRead{read, entry.id, entry.is_tree()};
    // The name of a file that trunk has is no secret from those who read the note.
    if (!entry.id) {
        Read::Stored masked = read.to_stored();
        masked.path = mask_path(masked.path);
        noted.read = Read::from_stored(std::move(masked));
    }
    if (auto* symbol = std::get_if<SymbolRead>(&noted.read)) {
        symbol->name = mask_secrets(symbol->name);
    }
    return noted;
}

}  // namespace ft
