#include "bench/commands/imported_files.hpp"

#include "ft/text.hpp"
#include "gitd/os/files.hpp"

namespace ft::bench {

std::vector<Path> imported_files(Trees& trees, const Oid& tree, const Path& from, std::string_view text) {
    std::vector<Path> files;
    for (const std::string_view line : split(text, '\n')) {
        const std::string_view quoted = line.substr(std::min(line.find_first_of("'\""), line.size()));
        const std::string_view named = quoted.empty() ? "" : cut(quoted.substr(1), quoted.front()).first;
        if (!named.starts_with('.') && !line.starts_with("#include")) {
            continue;
        }
        const fs::path stem = (fs::path(from.parent().str()) / named).lexically_normal();
        for (const std::string_view ending : {"", ".ts", ".tsx", ".js", "/index.ts", "/index.js"}) {
            if (const auto path = Path::parse(stem.string().append(ending));
                path && trees.find(tree, *path).is_file()) {
                files.push_back(*path);
                break;
            }
        }
    }
    return files;
}

}  // namespace ft::bench
