#include "gitd/release/release_config.hpp"

#include <algorithm>
#include <array>

namespace ft {
namespace {

constexpr auto release_keys =
    std::to_array<std::string_view>({"repo", "run", "timeout", "tries", "pause", "newest-only"});

ReleaseSettings read_release(const ConfigTable& table) {
    const toml::node* newest_only = table.find("newest-only");
    if (newest_only != nullptr && !newest_only->is_boolean()) {
        table.mistake("newest-only", "it must be true or false", "write it without quotes");
    }
    return {table.text("repo", R"(repo = "web")"),
            table.text("run", R"(run = "/srv/bin/deploy")"),
            std::chrono::seconds(table.number("timeout", 1'800, 1, 86'400)),
            table.number("tries", 3, 1, 10),
            std::chrono::seconds(table.number("pause", 10, 0, 3'600)),
            newest_only != nullptr && newest_only->value_or(false)};
}

}  // namespace

Result<std::vector<ReleaseSettings>> read_releases(const toml::node& tables, const fs::path& file) try {
    std::vector<ReleaseSettings> all;
    for (const ConfigTable& table : ConfigTable::list(tables, file, "release", release_keys, "docs/releases.md")) {
        all.push_back(read_release(table));
        if (std::ranges::count(all, all.back().repository, &ReleaseSettings::repository) > 1) {
            table.mistake("repo", "an earlier table has the same", "have one command do both");
        }
    }
    return all;
} catch (const ConfigTable::Mistake& found) {
    return std::unexpected(found.error);
}

}  // namespace ft
