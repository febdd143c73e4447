#include "hooks/agent/shell/flags.hpp"
#include "hooks/agent/shell/programs.hpp"

namespace ft::agent::shell {
namespace {

// These name files, and neither show nor use what is in them.
constexpr std::string_view blind_programs =
    "rm rmdir mkdir touch chmod chown mv ln echo printf true false basename dirname realpath apply_patch git-add "
    "git-rm "
    "git-mv git-commit git-checkout git-restore git-reset git-stash git-status git-ft";
// An argument may be a whole script. Past this it is data, such as a file's new content.
constexpr std::size_t scanned_bytes_max = 4096;

/// `argument`, and the parts of it that could be paths, as in `--file=a` or `open("a")`.
std::vector<std::string_view> possible_paths(std::string_view argument) {
    constexpr std::string_view separators = " \t\n\"'`=:,;|&<>()@";
    std::vector<std::string_view> paths{argument};
    const bool has_parts =
        argument.size() <= scanned_bytes_max && argument.find_first_of(separators) != std::string::npos;
    for (std::size_t at = 0, end = 0; has_parts && at < argument.size(); at = end + 1) {
        end = std::min(argument.find_first_of(separators, at), argument.size());
        paths.push_back(argument.substr(at, end - at));
    }
    return paths;
}

}  // namespace

Flow run_unknown(const Invocation& call) {
    Flow flow = call.input.value_or(Flow{});
    for (std::size_t at = 0; at < call.arguments.size() && !is_among(call.program, blind_programs); ++at) {
        for (const std::string_view typed : possible_paths(call.arguments[at])) {
            std::error_code unreadable;
            if (std::string path = locate(call.directory, typed); fs::is_regular_file(path, unreadable)) {
                flow.reads.push_back({.path = std::move(path)});
            }
        }
        if (is_among(call.arguments[at], "grep rg")) {
            flow.append(run_searcher({call.arguments[at], call.arguments.subspan(at + 1), call.directory, call.input})
                            .value_or(Flow{}));
            break;
        }
    }
    return flow.digested();
}

}  // namespace ft::agent::shell
