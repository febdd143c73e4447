#include "gitd/mcp/browse.hpp"

#include <fmt/core.h>

#include "lanes/merge/line_diff.hpp"
#include "notes/encoding.hpp"

namespace ft {
namespace {

// More than a model takes in at once.
constexpr std::size_t text_bytes_max = 256 * kibibyte;
// For what cannot be cut between lines.
constexpr std::size_t whole_bytes_max = 4 * mebibyte;
constexpr std::size_t matches_max = 200;
constexpr std::size_t match_bytes_max = 300;
// These bound the time that one call keeps a thread, also for an anonymous caller.
constexpr std::size_t examined_bytes_max = 128 * mebibyte;
constexpr std::size_t searched_names_max = 100'000;
constexpr std::size_t traced_landings_max = 1'000;
constexpr std::uint64_t walked_commits_max = 16;

std::unexpected<Error> no_such_line(std::size_t line, std::size_t count) {
    return fail(ErrorKind::invalid, fmt::format("there is no line {}: the file has {}", line, count),
                "count lines from 1, in the file as it is on trunk");
}

void search_file(std::string_view content, const Path& path, std::string_view text, Matches& matches) {
    if (is_binary(content) || !has_text(content, text)) {
        return;
    }
    const Lines lines(content);
    for (std::size_t at = 0; at < lines.size() && matches.lines.size() <= matches_max; ++at) {
        if (has_text(lines.at(at), text)) {
            matches.lines.push_back({path, at + 1, clip(cut(lines.at(at), '\n').first, match_bytes_max)});
        }
    }
}

/// Where a line, from 0, was before `diff`. None if that wrote it.
std::optional<std::size_t> line_before(const LineDiff& diff, std::size_t line) {
    std::size_t earlier = line;
    for (const Hunk& hunk : diff.hunks) {
        if (line >= hunk.new_end) {
            earlier = line - hunk.new_end + hunk.old_end;
        } else if (line >= hunk.new_begin) {
            return std::nullopt;
        }
    }
    return earlier;
}

}  // namespace

Result<Excerpt> excerpt_of(std::string_view file, LineRange wanted) {
    const auto as_bytes = [&] {
        return file.size() > whole_bytes_max ? Excerpt{Excerpt::Form::too_large}
                                             : Excerpt{Excerpt::Form::bytes, std::string(file)};
    };
    if (is_binary(file)) {
        return as_bytes();
    }
    const Lines lines(file);
    if (wanted.first > std::max<std::size_t>(lines.size(), 1)) {
        return no_such_line(wanted.first, lines.size());
    }
    if (file.empty()) {
        return Excerpt{};
    }
    const std::size_t begin = wanted.first - 1;
    std::uint32_t end = wanted.first;
    while (end < std::min<std::size_t>(wanted.last, lines.size()) &&
           lines.range(begin, end + 1).size() <= text_bytes_max) {
        ++end;
    }
    const std::string_view text = lines.range(begin, end);
    if (text.size() > whole_bytes_max || to_utf8(text) != text) {
        return as_bytes();
    }
    return Excerpt{Excerpt::Form::text, std::string(text), lines.size(), {wanted.first, end}};
}

Matches search_tree(Trees& trees, const Oid& root, const Path& path, std::string_view text) {
    Matches matches;
    std::vector<std::pair<Path, Entry>> waiting{{path, trees.find(root, path)}};
    std::size_t bytes = 0;
    std::size_t names = 0;
    while (!waiting.empty() && matches.lines.size() <= matches_max && bytes < examined_bytes_max &&
           ++names <= searched_names_max) {
        const auto [at, entry] = std::move(waiting.back());
        waiting.pop_back();
        const std::vector<TreeItem>& items = trees.at(entry.subtree()).items;
        for (auto item = items.rbegin(); item != items.rend(); ++item) {
            waiting.emplace_back(at / item->name, item->entry);
        }
        const ObjectPtr content = content_of(trees.objects(), entry);
        bytes += content->data.size();
        search_file(content->data, at, text, matches);
    }
    matches.truncated = !waiting.empty() || matches.lines.size() > matches_max;
    matches.lines.resize(std::min(matches.lines.size(), matches_max));
    return matches;
}

Result<RecentLanding> origin_of_line(const Ledger& ledger, const Objects& objects, const Path& path, std::size_t line) {
    History history(ledger, objects, walked_commits_max);
    std::uint64_t height = ledger.head.height;
    ObjectPtr content = content_of(objects, history.entry_at(height, path));
    if (const std::size_t count = Lines(content->data).size(); line > count) {
        return no_such_line(line, count);
    }
    std::size_t index = line - 1;
    std::size_t bytes = 0;
    for (std::size_t traced = 0; traced < traced_landings_max && bytes < examined_bytes_max; ++traced) {
        const std::uint64_t moved = history.newest_move(path, height).value();
        const LineDiff diff(content_of(objects, history.entry_at(moved - 1, path)), content);
        const auto earlier = line_before(diff, index);
        if (!earlier || diff.before.size() == 0) {
            Ledger then = ledger;
            then.head.height = moved;
            return recent_landings({&path, 1}, then, objects).at(0);
        }
        index = *earlier;
        height = moved - 1;
        content = diff.old_blob;
        bytes += content->data.size();
    }
    return fail(ErrorKind::too_large, "that line is older than the server traces in one call",
                "ask about the file without \"line\", or run git ft why in a clone");
}

}  // namespace ft
