#include "hooks/receive/fsck.hpp"

#include <array>

#include <fmt/core.h>
#include <git2/common.h>
#include <git2/sys/path.h>

#include "notes/git/commit.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using Problem = std::optional<std::string>;

/// `name` without the invisible characters that Apple's HFS+ passes over: U+200C to U+200F, U+202A to U+202E,
/// U+206A to U+206F and U+FEFF.
std::string without_ignorables(std::string_view name) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 4> ranges{{{"\xe2\x80\x8c", "\xe2\x80\x8f"},
                                                                                   {"\xe2\x80\xaa", "\xe2\x80\xae"},
                                                                                   {"\xe2\x81\xaa", "\xe2\x81\xaf"},
                                                                                   {"\xef\xbb\xbf", "\xef\xbb\xbf"}}};
    std::string visible;
    while (!name.empty()) {
        const std::string_view next = name.substr(0, 3);
        const bool ignorable =
            std::ranges::any_of(ranges, [&](const auto& range) { return range.first <= next && next <= range.second; });
        visible.append(name.substr(0, ignorable ? 0 : 1));
        name.remove_prefix(ignorable ? next.size() : 1);
    }
    return visible;
}

/// Windows takes a backslash as a separator, drops trailing dots and spaces and a `:stream`, and has short names.
bool spells_dot_git(std::string_view name) {
    for (std::string_view part : split(name, '\\')) {
        part = cut(part, ':').first;
        part = part.substr(0, part.find_last_not_of(". ") + 1);
        if (equal_ignoring_case(part, ".git") || equal_ignoring_case(part, "git~1")) {
            return true;
        }
    }
    // To git, a stray byte ends the name.
    const std::string visible = to_utf8(without_ignorables(name));
    return equal_ignoring_case(visible.substr(0, visible.find("\xef\xbf\xbd")), ".git");
}

/// Nearly every name can be seen at a glance to be none of the special ones.
bool is_plain(std::string_view name) {
    const auto special = [](char byte) { return byte == '~' || byte == '\\' || byte == '/'; };
    return name.front() != '.' && static_cast<unsigned char>(name.front()) < 0x80 &&
           std::ranges::none_of(name, special);
}

bool is_git_file(std::string_view name, git_path_gitfile which) {
    return std::ranges::any_of(split(name, '\\'), [&](std::string_view part) {
        const std::string terminated(part);
        return git_path_is_gitfile(terminated.c_str(), terminated.size(), which, GIT_PATH_FS_GENERIC) > 0;
    });
}

class Checker {
public:
    Checker(const ObjectSet& pushed, Strictness strictness, const Objects& all)
        : pushed_(&pushed), strict_(strictness == Strictness::strict), trees_(all) {}

    Problem check(const NewObject& pushed) {
        switch (pushed.held->type) {
            case ObjectType::commit:
                return check_commit(whole(pushed)->data);
            case ObjectType::tag:
                return check_tag(whole(pushed)->data);
            case ObjectType::tree:
                return check_tree(pushed);
            case ObjectType::blob:
                break;
        }
        return std::nullopt;
    }

    ObjectSet take_for_git() { return std::move(for_git_); }

private:
    [[nodiscard]] ObjectPtr whole(const NewObject& pushed) const { return pushed_->find(pushed.id); }

    /// The header lines of a commit or tag, if they end as they should.
    static std::optional<std::vector<std::string_view>> headers_of(std::string_view data) {
        const std::string_view headers = data.substr(0, data.find("\n\n"));
        if (headers.contains('\0') || (headers.size() == data.size() && !data.ends_with('\n'))) {
            return std::nullopt;
        }
        return split(headers, '\n');
    }

    static bool is_person(std::string_view line, std::string_view role) {
        return line.starts_with(role) && Person{line.substr(role.size())}.well_formed();
    }

    [[nodiscard]] Problem check_commit(std::string_view data) const {
        auto lines = headers_of(data);
        if (!lines || lines->empty()) {
            return "its headers are malformed";
        }
        const auto author =
            std::find_if_not(lines->begin() + 1, lines->end(), [](auto line) { return line.starts_with("parent "); });
        if (strict_ &&
            (lines->end() - author < 2 || !is_person(author[0], "author ") || !is_person(author[1], "committer "))) {
            return "its author or committer line is malformed";
        }
        return strict_ && data.contains('\0') ? Problem("its message holds a zero byte") : std::nullopt;
    }

    [[nodiscard]] Problem check_tag(std::string_view data) const {
        const auto lines = headers_of(data);
        if (!lines || lines->size() < 3 || !(*lines)[2].starts_with("tag ")) {
            return "its headers are malformed";
        }
        const bool has_tagger = lines->size() > 3 && (*lines)[3].starts_with("tagger ");
        return strict_ && has_tagger && !is_person((*lines)[3], "tagger ") ? Problem("its tagger line is malformed")
                                                                           : std::nullopt;
    }

    Problem check_tree(const NewObject& pushed) {
        trees_.trim();
        const auto tree = parse_tree(whole(pushed));
        if (!tree) {
            return tree.error().message;
        }
        if (strict_ && !tree->is_canonical()) {
            return "its entries are out of order, or have an odd mode";
        }
        std::string_view previous;
        for (const TreeItem& item : tree->items()) {
            // A file sorts before a directory of the same name, though not always next to it.
            if (item.name == std::exchange(previous, item.name) ||
                (item.entry.is_tree() && !tree->find(item.name).is_tree())) {
                return fmt::format("it holds the name \"{}\" twice", item.name);
            }
            if (strict_ && !item.entry.id) {
                return fmt::format("\"{}\" names no object", item.name);
            }
            if (auto problem = is_plain(item.name) ? std::nullopt : check_special(pushed, item)) {
                return problem;
            }
        }
        return std::nullopt;
    }

    Problem check_special(const NewObject& tree, const TreeItem& item) {
        if (item.name == "." || item.name == ".." || item.name.contains('/') || spells_dot_git(item.name)) {
            return fmt::format("it holds the name \"{}\", which is not safe to check out", item.name);
        }
        const bool attributes =
            item.entry.mode != Mode::symlink && is_git_file(item.name, GIT_PATH_GITFILE_GITATTRIBUTES);
        if (!attributes && !is_git_file(item.name, GIT_PATH_GITFILE_GITMODULES)) {
            return std::nullopt;
        }
        if (!item.entry.is_file()) {
            return fmt::format("\"{}\" is not a plain file", item.name);
        }
        const bool has_earlier = tree.earlier && trees_.objects().type_of(tree.earlier) == ObjectType::tree;
        if (!has_earlier || trees_.at(tree.earlier).find(item.name) != item.entry) {
            for_git_.add({item.entry.id, trees_.objects().read(item.entry.id, ObjectType::blob), {}});
            add_object(for_git_, ObjectType::tree, encode_tree({&item, 1}));
        }
        return std::nullopt;
    }

    const ObjectSet* pushed_;
    bool strict_;
    Trees trees_;
    ObjectSet for_git_;
};

}  // namespace

Result<ObjectSet> check_objects(const ObjectSet& objects, Strictness strictness, const Objects& all) {
    Checker checker(objects, strictness, all);
    for (const NewObject& pushed : objects.all()) {
        if (const Problem problem = checker.check(pushed)) {
            return fail(
                ErrorKind::invalid,
                fmt::format("{} {} is refused: {}", name_of(pushed.held->type), pushed.id.hex(), clip(*problem, 300)),
                "git fsck --strict shows such objects; make the commit again without it");
        }
    }
    return checker.take_for_git();
}

}  // namespace ft
