#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ft/outcome.hpp"

namespace ft {

inline constexpr std::string_view policy_directory = ".fasttrunk";

/// Any letter case counts, because on some file systems each spelling is the same directory.
[[nodiscard]] inline bool changes_policy(const Step& step) {
    return std::ranges::any_of(step.changes, [](const Change& change) {
        return equal_ignoring_case(change.path.first_name(), policy_directory);
    });
}

/// How agents are steered apart.
struct LeaseRules {
    static constexpr std::chrono::seconds silence_default{210};

    /// How long a holder may be silent before its lease stops blocking. Zero turns leases off.
    std::chrono::seconds silence = silence_default;
    bool turns = true;
    std::chrono::seconds turn_max{120};

    bool operator==(const LeaseRules&) const = default;
};

/// The policy of one version of trunk. Safe to call from any thread.
class Policy {
public:
    virtual ~Policy() = default;

    [[nodiscard]] virtual std::string lane_of(const Path& path) const = 0;

    /// Whether two different insertions at one spot are both kept.
    [[nodiscard]] virtual bool keeps_both_insertions() const = 0;

    [[nodiscard]] virtual LeaseRules leases() const = 0;

    /// Judges `steps`, whose trees are in `objects`. A refusal with the code `held` keeps the proposal live.
    /// A pass may carry remarks for the pusher.
    [[nodiscard]] virtual Refusable<std::vector<std::string>> screen(std::span<const Step> steps, const Pusher& pusher,
                                                                     const Objects& objects) const = 0;
};

/// What the writer asks of the layers above it before a change may land. Safe to call from any thread.
class Screen {
public:
    virtual ~Screen() = default;

    /// The policy in force on a trunk whose root is `tree`. It is the same object for as long as the policy is the
    /// same.
    [[nodiscard]] virtual std::shared_ptr<const Policy> policy_at(const Oid& tree, const Objects& objects) const = 0;

    /// False once the pusher's token or key has been revoked.
    [[nodiscard]] virtual bool still_allowed(const Pusher& pusher) const = 0;
};

}  // namespace ft
