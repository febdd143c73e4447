#include "gitd/host/browse.hpp"

#include <fmt/core.h>

#include "lanes/merge/line_diff.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::size_t base64_page_bytes_max = page_bytes_max / 4 * 3;
// What JSON puts around a name, and around a match.
constexpr std::size_t name_frame_bytes = 4;
constexpr std::size_t match_frame_bytes = 40;
constexpr std::size_t matches_max = 200;
constexpr std::size_t match_bytes_max = 300;
// These bound the time that one call keeps a thread, also for an anonymous caller.
constexpr std::size_t examined_bytes_max = 128 * mebibyte;
constexpr std::size_t searched_names_max = 100'000;

std::unexpected<Error> no_such_offset(std::size_t offset, std::size_t size) {
    return fail(ErrorKind::invalid, fmt::format("offset {} is past the end, which is at {}", offset, size),
                "give the nextOffset of the last answer, or leave it out to start again");
}

std::size_t size_in_json(char letter) {
    return std::string_view("\"\\\n\r\t").contains(letter) ? 2 : static_cast<unsigned char>(letter) < ' ' ? 6 : 1;
}

std::size_t size_in_json(std::string_view text) {
    std::size_t size = 0;
    for (const char letter : text) {
        size += size_in_json(letter);
    }
    return size;
}

/// As much of `text` as fills a page, cut between characters.
std::string_view first_page(std::string_view text, std::size_t bytes_max = page_bytes_max) {
    std::size_t end = 0;
    for (std::size_t size = 0; end < text.size() && (size += size_in_json(text[end])) <= bytes_max;) {
        ++end;
    }
    for (int back = 0; back < 3 && end < text.size() && (text[end] & 0xc0) == 0x80; ++back) {
        --end;
    }
    return text.substr(0, end);
}

/// How many of `lines` fit in one answer.
std::size_t matches_in_page(const std::vector<Matches::Line>& lines) {
    std::size_t count = 0;
    for (std::size_t size = 0; count < std::min(lines.size(), matches_max); ++count) {
        size += size_in_json(lines[count].path.str()) + size_in_json(lines[count].text) + match_frame_bytes;
        if (size > page_bytes_max && count > 0) {
            break;
        }
    }
    return count;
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

}  // namespace

Result<Excerpt> excerpt_at(std::string_view file, std::size_t offset) {
    if (offset >= file.size()) {
        return offset == 0 ? Result<Excerpt>(Excerpt{}) : no_such_offset(offset, file.size());
    }
    Excerpt page{Excerpt::Form::text, std::string(first_page(file.substr(offset))), offset, true};
    if (is_binary(file) || to_utf8(page.content) != page.content) {
        page.form = Excerpt::Form::bytes;
        page.content = file.substr(offset, base64_page_bytes_max);
    }
    if (!is_binary(file)) {
        const auto line_at = [&](std::size_t byte) {
            return static_cast<std::uint32_t>(std::ranges::count(file.substr(0, byte), '\n') + 1);
        };
        page.line_count = line_at(file.size() - 1);
        page.lines = {line_at(offset), line_at(offset + page.content.size() - 1)};
    }
    return page;
}

Result<Excerpt> excerpt_of(std::string_view file, LineRange wanted, std::size_t bytes_max) {
    if (is_binary(file)) {
        return excerpt_at(file, 0);
    }
    const Lines lines(file);
    if (wanted.first > std::max<std::size_t>(lines.size(), 1)) {
        return no_such_line(wanted.first, lines.size());
    }
    if (file.empty()) {
        return Excerpt{};
    }
    const std::size_t begin = wanted.first - 1;
    const std::size_t offset = lines.range(0, begin).size();
    const std::size_t room = first_page(file.substr(offset), bytes_max).size();
    auto end = static_cast<std::uint32_t>(begin);
    while (end < std::min<std::size_t>(wanted.last, lines.size()) && lines.range(begin, end + 1).size() <= room) {
        ++end;
    }
    const std::string_view text = lines.range(begin, end);
    if (text.empty() || to_utf8(text) != text) {
        return excerpt_at(file, !text.empty() && file.size() <= base64_page_bytes_max ? 0 : offset);
    }
    return Excerpt{Excerpt::Form::text, std::string(text), offset, false, lines.size(), {wanted.first, end}};
}

Result<std::vector<std::string>> names_at(const Tree& tree, std::size_t offset) {
    if (offset > 0 && offset >= tree.size()) {
        return no_such_offset(offset, tree.size());
    }
    std::vector<std::string> names;
    std::size_t size = 0;
    for (std::size_t at = offset; at < tree.size(); ++at) {
        const TreeItem item = tree.at(at);
        size += size_in_json(item.name) + name_frame_bytes;
        if (size > page_bytes_max && !names.empty()) {
            break;
        }
        names.push_back(std::string(item.name) + (item.entry.is_tree() ? "/" : ""));
    }
    return names;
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
        for (const TreeItem& item : trees.at(entry.subtree()).items() | std::views::reverse) {
            waiting.emplace_back(at / item.name, item.entry);
        }
        const ObjectPtr content = content_of(trees.objects(), entry);
        bytes += content->data.size();
        search_file(content->data, at, text, matches);
    }
    const std::size_t shown = matches_in_page(matches.lines);
    matches.truncated = !waiting.empty() || matches.lines.size() > shown;
    matches.lines.resize(shown);
    return matches;
}

}  // namespace ft
