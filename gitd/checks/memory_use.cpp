#include "gitd/checks/memory_use.hpp"

#include <fstream>
#include <map>
#include <vector>

#include "ft/text.hpp"
#include "gitd/os/files.hpp"

namespace ft {
namespace {

/// Empty once the process has gone.
std::string first_part_of(const fs::path& file) {
    std::string text(4096, '\0');
    std::ifstream stream(file);
    text.resize(static_cast<std::size_t>(stream.read(text.data(), std::ssize(text)).gcount()));
    return text;
}

std::multimap<pid_t, pid_t> children_by_parent() {
    std::multimap<pid_t, pid_t> children;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
        const auto process = parse_number<pid_t>(entry.path().filename().native());
        const std::string stat = process ? first_part_of(entry.path() / "stat") : "";
        // The name may hold anything. After it come the state and the parent.
        const std::vector<std::string_view> fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
        if (fields.size() > 2) {
            children.emplace(parse_number<pid_t>(fields[2]).value_or(0), *process);
        }
    }
    return children;
}

std::uint64_t memory_of(pid_t process) {
    const std::string status = first_part_of(fs::path("/proc") / std::to_string(process) / "status");
    std::uint64_t kibibytes = 0;
    for (const std::string_view line : split(status, '\n')) {
        if (const auto [name, value] = cut(line, ':'); name == "RssAnon" || name == "RssShmem" || name == "VmSwap") {
            kibibytes += parse_number<std::uint64_t>(cut(trim(value), ' ').first).value_or(0);
        }
    }
    return kibibytes * 1024;
}

}  // namespace

std::uint64_t memory_below(pid_t process) {
    std::multimap<pid_t, pid_t> children = children_by_parent();
    std::uint64_t bytes = 0;
    for (std::vector<pid_t> parents{process}; !parents.empty();) {
        const pid_t parent = parents.back();
        parents.pop_back();
        while (const auto child = children.extract(parent)) {
            bytes += memory_of(child.mapped());
            parents.push_back(child.mapped());
        }
    }
    return bytes;
}

}  // namespace ft
