#include "gitd/config.hpp"

#include <fmt/core.h>

namespace ft {
namespace {

struct NamedLimit {
    std::string_view name;
    std::uint64_t Limits::* member;
};

constexpr auto named_limits = std::to_array<NamedLimit>({
    {"pack_bytes_max", &Limits::pack_bytes_max},
    {"pack_objects_max", &Limits::pack_objects_max},
    {"inflated_bytes_max", &Limits::inflated_bytes_max},
    {"object_bytes_max", &Limits::object_bytes_max},
    {"delta_depth_max", &Limits::delta_depth_max},
    {"tree_depth_max", &Limits::tree_depth_max},
    {"push_refs_max", &Limits::push_refs_max},
    {"proposal_bytes_max", &Limits::proposal_bytes_max},
    {"proposal_commits_max", &Limits::proposal_commits_max},
    {"proposal_paths_max", &Limits::proposal_paths_max},
    {"proposal_reads_max", &Limits::proposal_reads_max},
    {"cycle_proposals_max", &Limits::cycle_proposals_max},
    {"queue_depth_max", &Limits::queue_depth_max},
    {"user_queue_depth_max", &Limits::user_queue_depth_max},
    {"user_pushes_per_second_max", &Limits::user_pushes_per_second_max},
    {"header_bytes_max", &Limits::header_bytes_max},
    {"request_bytes_max", &Limits::request_bytes_max},
    {"connections_max", &Limits::connections_max},
    {"idle_seconds_max", &Limits::idle_seconds_max},
    {"clones_running_max", &Limits::clones_running_max},
    {"disk_free_bytes_min", &Limits::disk_free_bytes_min},
});
static_assert(sizeof(Limits) == named_limits.size() * sizeof(std::uint64_t), "every limit can be set");

// Leaves room for the sums and the times that are made from a limit.
constexpr std::uint64_t limit_max = std::uint64_t{1} << 60;

}  // namespace

Result<void> set_limit(Limits& limits, std::string_view name, std::string_view value) {
    const auto* limit = std::ranges::find(named_limits, name, &NamedLimit::name);
    if (limit == named_limits.end()) {
        std::string names;
        for (const NamedLimit& known : named_limits) {
            names.append(names.empty() ? "" : ", ").append(known.name);
        }
        return fail(ErrorKind::invalid, fmt::format("there is no limit called \"{}\"", name),
                    "the limits are " + names);
    }
    const std::size_t power = value.empty() ? 0 : std::string_view("kmg").find(ascii_lower(value.back())) + 1;
    const auto number = parse_number<std::uint64_t>(value.substr(0, value.size() - (power > 0 ? 1 : 0)));
    if (!number || *number > limit_max >> (10 * power) || (*number == 0 && name.ends_with("_max"))) {
        return fail(ErrorKind::invalid, fmt::format("\"{}\" is not a value for {}", value, name),
                    "give a whole number above 0, such as 500 or 64M");
    }
    limits.*limit->member = *number << (10 * power);
    return {};
}

}  // namespace ft
