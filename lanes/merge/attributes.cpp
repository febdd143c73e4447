#include "lanes/merge/attributes.hpp"

#include <map>

#include "lanes/merge/glob.hpp"

namespace ft {
namespace {

/// Attribute names that stand for a value of the attribute in question, which is as `git check-attr` prints it.
using Macros = std::map<std::string, std::string, std::less<>>;

std::string_view take_word(std::string_view& line) {
    line = trim(line);
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line.remove_prefix(word.size());
    return word;
}

/// A pattern may be in double quotes, with C's escapes.
std::string take_pattern(std::string_view& line) {
    if (!line.starts_with('"')) {
        return std::string(take_word(line));
    }
    std::string pattern;
    for (line.remove_prefix(1); !line.empty() && line.front() != '"'; line.remove_prefix(1)) {
        if (line.front() != '\\' || line.size() == 1) {
            pattern += line.front();
        } else if (const auto byte = parse_number<unsigned char>(line.substr(1, 3), 8); byte && line.size() > 3) {
            pattern += static_cast<char>(*byte);
            line.remove_prefix(3);
        } else {
            line.remove_prefix(1);
            pattern += line.front() == 't' ? '\t' : line.front();
        }
    }
    line.remove_prefix(line.empty() ? 0 : 1);
    return pattern;
}

/// The value that `attributes` give to `name`, if they speak of it.
std::optional<std::string> setting_in(std::string_view attributes, std::string_view name, const Macros& macros) {
    std::optional<std::string> said;
    for (std::string_view word = take_word(attributes); !word.empty(); word = take_word(attributes)) {
        if (const auto [key, value] = cut(word, '='); key == name) {
            said = word == name ? "set" : value;
        } else if ((word.front() == '-' || word.front() == '!') && word.substr(1) == name) {
            said = word.front() == '-' ? "unset" : "unspecified";
        } else if (const auto macro = macros.find(word); macro != macros.end()) {
            said = macro->second;
        }
    }
    return said;
}

/// What one attributes file says of `path`, which is relative to it. The last line that speaks decides.
std::optional<std::string> file_setting(std::string_view file, std::string_view path, std::string_view name,
                                        Macros& macros) {
    constexpr std::string_view macro_mark = "[attr]";
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    file.remove_prefix(file.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    std::optional<std::string> said;
    for (std::string_view line : split(file, '\n')) {
        line = trim(line);
        const std::string pattern = take_pattern(line);
        const auto setting = setting_in(line, name, macros);
        if (!setting || pattern.starts_with('#') || pattern.starts_with('!')) {
            continue;
        }
        if (pattern.starts_with(macro_mark)) {
            macros[pattern.substr(macro_mark.size())] = *setting;
        } else if (Glob(pattern).names(path)) {
            said = setting;
        }
    }
    return said;
}

std::string attribute_of(Trees& trees, const Oid& root, const Path& path, std::string_view attribute, Macros macros) {
    std::string said = "unspecified";
    Oid directory = root;
    for (std::string_view rest = path.str(); !rest.empty();) {
        const Tree& tree = trees.at(directory);
        if (const Entry file = tree.find(".gitattributes"); file.is_file()) {
            const ObjectPtr text = trees.objects().read(file.id, ObjectType::blob);
            said = file_setting(text->data, rest, attribute, macros).value_or(said);
        }
        const auto [name, below] = cut(rest, '/');
        directory = tree.find(name).subtree();
        rest = below;
    }
    return said;
}

}  // namespace

MergeAttribute merge_attribute(Trees& trees, const Oid& root, const Path& path) {
    const std::string said = attribute_of(trees, root, path, "merge", {{"binary", "unset"}});
    return said == "unset" || said == "binary" ? MergeAttribute::forbidden
           : said == "union"                   ? MergeAttribute::union_of_lines
                                               : MergeAttribute::by_lines;
}

bool is_tracked_by_lfs(Trees& trees, const Oid& root, const Path& path) {
    return attribute_of(trees, root, path, "filter", {}) == "lfs";
}

}  // namespace ft
