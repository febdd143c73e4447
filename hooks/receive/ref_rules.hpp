#pragma once

#include <string>
#include <string_view>

#include "ft/journal.hpp"
#include "ft/outcome.hpp"

namespace ft {

inline constexpr std::string_view held_refs_prefix = "refs/held/";

/// What a push to one ref means.
struct RefPurpose {
    enum class Kind { proposal, import, ordinary };

    Kind kind = Kind::ordinary;
    std::string topic;
};

/// Decides whether `pusher` may ask for `update` in a repository whose trunk is the branch `trunk`.
[[nodiscard]] Refusable<RefPurpose> judge_ref(const RefUpdate& update, const Pusher& pusher, std::string_view trunk,
                                              bool trunk_is_empty);

/// Whether a repository can have `name` as its trunk.
[[nodiscard]] bool is_valid_trunk_name(std::string_view name);

}  // namespace ft
