#pragma once

#include <string>
#include <string_view>

#include "ft/journal.hpp"
#include "ft/outcome.hpp"
#include "ft/screen.hpp"
#include "lanes/ledger/ledger.hpp"

namespace ft {

inline constexpr std::string_view held_refs_prefix = "refs/held/";

/// What a push to one ref means.
struct RefPurpose {
    enum class Kind { proposal, import, ordinary };

    Kind kind = Kind::ordinary;
    std::string topic;
    std::string branch;  ///< Of a proposal. Empty for trunk.
};

/// What the rules need to know of a repository.
struct RefRules {
    std::string_view trunk;
    const Ledger* ledger;
    const Policy* policy;
};

/// Decides whether `pusher` may ask for `update`.
[[nodiscard]] Refusable<RefPurpose> judge_ref(const RefUpdate& update, const Pusher& pusher, const RefRules& rules);

/// The part of `judge_ref` that follows the policy, and so must be asked again when an ordinary ref is about to move.
[[nodiscard]] Refusable<void> check_protection(const RefUpdate& update, const Pusher& pusher, const RefRules& rules);

/// Whether a repository can have `name` as its trunk.
[[nodiscard]] bool is_valid_trunk_name(std::string_view name);

}  // namespace ft
