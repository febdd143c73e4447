#include "hooks/screen/code_owners.hpp"

#include <ranges>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "ft/screen.hpp"
#include "ft/text.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// GitHub's own limit.
constexpr std::size_t code_owners_bytes_max = 3 * mebibyte;
// Editors and web pages put these in.
constexpr std::array<std::string_view, 2> invisible_spaces{"\xef\xbb\xbf", "\xc2\xa0"};

/// The words before any comment. A backslash takes the next character into the word.
std::vector<std::string> words_of(std::string_view line) {
    std::vector<std::string> words(1);
    for (std::size_t at = 0; at < line.size() && (line[at] != '#' || !words.back().empty()); ++at) {
        if (line[at] == ' ' || line[at] == '\t') {
            words.resize(words.size() + (words.back().empty() ? 0 : 1));
        } else {
            const std::size_t length = line[at] == '\\' ? 2 : 1;
            words.back() += line.substr(at, length);
            at += length - 1;
        }
    }
    words.resize(words.size() - (words.back().empty() ? 1 : 0));
    return words;
}

/// `@user` and `@org/team` lose their sign. An address stays, and so names nobody here.
std::optional<std::string> owner_in(std::string_view word) {
    const std::string name = ascii_lower(word.substr(word.starts_with('@') ? 1 : 0));
    const bool is_plain = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-+/@") == std::string::npos;
    return word.contains('@') && !name.empty() && is_plain && !name.ends_with('/') ? std::optional(name) : std::nullopt;
}

/// The directory before the first part of `pattern` that cannot be understood, or else everything.
std::string widest_meaning(std::string_view pattern) {
    pattern.remove_prefix(pattern.starts_with('!') ? 1 : 0);
    const auto odd = pattern.find_first_of("[]{}@");
    if (to_utf8(pattern) != pattern || printable(pattern) != pattern) {
        return "*";
    }
    const auto slash = odd == std::string_view::npos ? odd : pattern.rfind('/', odd);
    return odd == std::string_view::npos ? std::string(pattern)
           : slash == std::string_view::npos || slash == 0
               ? "*"
               : '/' + std::string(pattern.substr(pattern.starts_with('/') ? 1 : 0,
                                                  slash + (pattern.starts_with('/') ? 0 : 1)));
}

}  // namespace

CodeOwners::CodeOwners(std::string_view text) {
    std::string plain(text);
    for (const std::string_view space : invisible_spaces) {
        boost::replace_all(plain, space, " ");
    }
    boost::replace_all(plain, "\r\n", "\n");
    std::ranges::replace(plain, '\r', '\n');
    std::size_t number = 0;
    for (const auto line : plain | std::views::split('\n')) {
        add_line({line.begin(), line.end()}, ++number);
    }
}

void CodeOwners::add_line(std::string_view text, std::size_t number) {
    const std::vector<std::string> words = words_of(text);
    if (words.empty()) {
        return;
    }
    const std::string pattern = words.front().substr(words.front().starts_with("./") ? 1 : 0);
    if (const std::string widest = widest_meaning(pattern); widest != pattern) {
        unreadable_.push_back({Glob(widest), false, {}, number, true});
        return;
    }
    Line line{Glob(pattern), pattern.ends_with("/*"), {}, number};
    for (const std::string& word : words | std::views::drop(1)) {
        const auto owner = owner_in(word);
        line.owners.insert(line.owners.end(), owner ? 1 : 0, owner.value_or(""));
        line.is_faulty = line.is_faulty || !owner;
    }
    // A second word that is no owner may be the rest of a path with a space in it.
    if (words.size() > 1 && !owner_in(words[1])) {
        unreadable_.push_back({Glob(pattern + (pattern.ends_with('/') ? "" : "*")), false, {}, number, true});
    }
    lines_.push_back(std::move(line));
}

Entry CodeOwners::find(Trees& trees, const Oid& tree) {
    for (const std::string_view path : code_owners_paths) {
        if (const Entry entry = trees.find(tree, Path(std::string(path))); entry.exists()) {
            return entry;
        }
    }
    return {};
}

CodeOwners CodeOwners::read(const Objects& objects, const Entry& file) {
    const ObjectPtr blob = file.is_file() ? objects.read(file.id, ObjectType::blob) : nullptr;
    if (blob && blob->data.size() <= code_owners_bytes_max) {
        return CodeOwners(blob->data);
    }
    CodeOwners owners;
    if (file.exists()) {
        owners.unreadable_.push_back({Glob("*"), false, {}, 1, true});
    }
    return owners;
}

std::optional<Concern> CodeOwners::concern_about(const Path& path) const {
    const auto covers = [&](const Line& line) { return line.covers(path); };
    const auto last = std::find_if(lines_.rbegin(), lines_.rend(), covers);
    Concern concern{std::string(owners_check), Asked::person, path};
    if (last != lines_.rend() && !last->owners.empty()) {
        concern.reason = fmt::format("is owned by {}", fmt::join(last->owners, ", "));
        concern.deciders = last->owners;
        return concern;
    }
    const auto unreadable = std::ranges::find_if(unreadable_, covers);
    const Line* faulty = last != lines_.rend() && last->is_faulty ? &*last
                         : unreadable != unreadable_.end()        ? &*unreadable
                                                                  : nullptr;
    if (faulty == nullptr) {
        return std::nullopt;
    }
    concern.reason =
        fmt::format("may be meant by line {} of CODEOWNERS, which is not PATTERN @OWNER… in UTF-8", faulty->number);
    return concern;
}

}  // namespace ft
