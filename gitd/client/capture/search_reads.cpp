#include "gitd/client/capture/resolved_read.hpp"
#include "lanes/validate/reads.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft::client {

using ObservedKind = agent::ObservedRead::Kind;

std::vector<SearchResolver::Move>& SearchResolver::moves(const Oid& from, const Oid& to) {
    const auto [known, is_new] = moves_.try_emplace({from, to});
    if (is_new) {
        for (Change& change : diff_trees(*compared_.trees, from, to)) {
            known->second.push_back({std::move(change)});
        }
    }
    return known->second;
}

std::optional<std::string> SearchResolver::find_text(Move& move, const std::string& text, bool ignore_case) {
    if (!move.lines) {
        const Objects& objects = compared_.trees->objects();
        const LineDiff diff(content_of(objects, move.change.before), content_of(objects, move.change.after));
        move.lines.emplace();
        for (const Hunk& hunk : diff.hunks) {
            move.lines->append(diff.removed(hunk)).append("\n").append(diff.added(hunk)).append("\n");
        }
        move.lower_lines = ascii_lower(*move.lines);
    }
    const std::size_t at = ignore_case ? move.lower_lines.find(ascii_lower(text)) : move.lines->find(text);
    return at == std::string::npos ? std::nullopt : std::optional(move.lines->substr(at, text.size()));
}

std::optional<Read> SearchResolver::effect(const agent::ObservedRead& observed, Move& move, const Oid& from,
                                           const Oid& to) {
    const Path& path = move.change.path;
    const auto rest = below(observed.path, path.str());
    if (!rest || move.change.before.id == move.change.after.id) {
        return std::nullopt;
    }
    if (observed.kind == ObservedKind::search || observed.kind == ObservedKind::everything) {
        if (!agent::matches_globs(observed, *rest)) {
            return std::nullopt;
        }
        for (const std::string& text : observed.literals.texts) {
            if (auto spelled = find_text(move, text, observed.literals.ignore_case)) {
                return SearchRead{std::move(*spelled)};
            }
        }
        return observed.literals.texts.empty() ? std::optional<Read>(ContentRead{path}) : std::nullopt;
    }
    Path name;
    for (const std::string_view step : split(*rest, '/')) {
        name = name / step;
        const Path full = Path(observed.path) / name.str();
        if (agent::matches_globs(observed, name.str()) &&
            compared_.trees->find(from, full).exists() != compared_.trees->find(to, full).exists()) {
            return observed.kind == ObservedKind::listing ? Read(ListingRead{Path(observed.path)})
                                                          : Read(ContentRead{path});
        }
        if (observed.kind == ObservedKind::listing) {
            break;
        }
    }
    return std::nullopt;
}

/// Adds the reads that keep watch from now until the landing, unless they would fail for a change that is beside the
/// point, such as the same text in another directory.
void SearchResolver::add_guards(ResolvedRead& resolved) {
    const agent::ObservedRead& observed = resolved.observed;
    if (observed.kind == ObservedKind::listing) {
        resolved.reads.emplace_back(ListingRead{Path(observed.path)});
    } else if (observed.kind == ObservedKind::names) {
        const Path path(observed.path);
        const auto is_direct = [](const std::string& glob) { return glob.rfind('/') == 0; };
        Trees& trees = *compared_.trees;
        if (std::ranges::any_of(observed.globs, is_direct) &&
            same_listing(trees, trees.find(compared_.base, path), trees.find(compared_.trunk, path))) {
            resolved.reads.emplace_back(ListingRead{path});
        }
    } else if (observed.literals.texts.empty() && observed.globs.empty()) {
        resolved.reads.emplace_back(ContentRead{Path(observed.path)});
    }
    for (const std::string& text : observed.literals.texts) {
        const auto has_it = [&](Move& move) {
            const Read seen = VersionRead{move.change.path, move.change.after.id};
            return find_text(move, text, false) && std::ranges::count(resolved.reads, seen) == 0;
        };
        if (std::ranges::none_of(moves(compared_.base, compared_.trunk), has_it)) {
            resolved.reads.emplace_back(SearchRead{text});
        }
    }
}

void SearchResolver::add_passed_moves(const ReadAtBase& record, ResolvedRead& resolved) {
    for (Move& move : moves(record.tree, compared_.base)) {
        const Change& change = move.change;
        if (fresh_.contains(change.path) || !effect(resolved.observed, move, record.tree, compared_.base)) {
            continue;
        }
        const Entry known = compared_.known(change.path, change.before, record);
        const Entry on_trunk = compared_.trees->find(compared_.trunk, change.path).leaf();
        if (known.id != on_trunk.id && known.id != change.after.id) {
            // The server compares from the base on, so only the file's old version can show it this.
            const Read outdated = VersionRead{change.path, known.id};
            resolved.outdated_by.push_back(change.path);
            resolved.reads.push_back(outdated);
            resolved.exact.push_back(outdated);
            resolved.unseen.push_back({change.path, known, on_trunk});
        }
    }
}

std::ptrdiff_t SearchResolver::add_trunk_moves(const ReadAtBase& record, ResolvedRead& resolved) {
    std::ptrdiff_t files_gained = 0;
    for (Move& move : moves(compared_.base, compared_.trunk)) {
        auto read = effect(resolved.observed, move, compared_.base, compared_.trunk);
        if (!read) {
            continue;
        }
        const Change& change = move.change;
        const Entry searched = compared_.trees->find(record.tree, change.path).leaf();
        const Entry from_search = compared_.known(change.path, searched, record);
        const bool is_led_on = from_search != searched && from_search != change.before;
        const Entry known = is_led_on ? from_search : compared_.known(change.path, change.before, record);
        if (known == change.after) {
            resolved.reads.emplace_back(VersionRead{change.path, known.id});
            continue;
        }
        files_gained += (change.after.exists() ? 1 : 0) - (change.before.exists() ? 1 : 0);
        resolved.reads.push_back(std::move(*read));
        if (std::ranges::count(resolved.unseen, change.path, &Change::path) == 0) {
            resolved.unseen.push_back({change.path, known, change.after});
        }
    }
    return files_gained;
}

ResolvedRead SearchResolver::resolve(const ReadAtBase& record) {
    ResolvedRead resolved{record.logged->observed, record.commit};
    add_passed_moves(record, resolved);
    const std::ptrdiff_t files_gained = add_trunk_moves(record, resolved);
    resolved.contested = !resolved.reads.empty();
    add_guards(resolved);
    // The server would follow a file that has moved into or out of what was searched, and find no change.
    std::ranges::copy_if(resolved.reads, std::back_inserter(resolved.exact), [&](const Read& read) {
        return read.is<SearchRead>() ? files_gained != 0 : !read.is<VersionRead>();
    });
    return resolved;
}

}  // namespace ft::client
