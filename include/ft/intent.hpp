#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ft/event.hpp"

namespace ft {

/// What an intent means to do to a part of the product that no one file stands for, such as a table or a route.
struct Claim {
    enum class Action { add, modify, remove };
    static constexpr std::array<std::string_view, 3> action_names{"add", "modify", "remove"};

    std::string resource;
    Action action = Action::modify;
    std::string shape;  ///< Empty if it gives none.

    bool operator==(const Claim&) const = default;
    static auto fields(auto& self) { return std::tie(self.resource, self.action, self.shape); }
};

/// What whoever declares an intent says about it.
struct Aim {
    std::string title;
    std::string why;
    /// Files, directories or patterns with `*`, from the root.
    std::vector<std::string> paths;
    std::uint32_t priority = priority_default;
    std::vector<IntentId> after;
    std::vector<Claim> claims;

    static auto fields(auto& self) {
        return std::tie(self.title, self.why, self.paths, self.priority, self.after, self.claims);
    }
};

/// A piece of work that someone wants done.
struct Intent {
    enum class Kind { task, repair, split, plan };
    enum class State { blocked, open, taken, landed, escalated, withdrawn };
    static constexpr std::array<std::string_view, 4> kind_names{"task", "repair", "split", "plan"};
    static constexpr std::array<std::string_view, 6> state_names{"blocked", "open",      "taken",
                                                                 "landed",  "escalated", "withdrawn"};

    IntentId id = IntentId::none;
    Kind kind = Kind::task;
    State state = State::open;
    Aim aim;
    Pusher creator;
    Time created;
    Time updated;        ///< When its state or aim last changed.
    Pusher holder;       ///< While it is taken.
    std::string reason;  ///< Why it was last released, escalated or withdrawn.
    ProposalId proposal = ProposalId::none;
    Oid commit;                  ///< The last commit of the landing that closed it.
    std::vector<Event> notices;  ///< The latest events that whoever works on it should know of.

    [[nodiscard]] bool is_live() const { return state != State::landed && state != State::withdrawn; }

    static auto fields(auto& self) {
        return std::tie(self.id, self.kind, self.state, self.aim, self.creator, self.created, self.updated, self.holder,
                        self.reason, self.proposal, self.commit, self.notices);
    }
};

[[nodiscard]] inline std::string_view name_of(Intent::State state) {
    return Intent::state_names.at(static_cast<std::size_t>(state));
}

/// An intent with what is worked out about it at the moment of asking.
struct IntentView {
    Intent intent;
    std::vector<IntentId> conflicts_with;
    std::optional<Time> lease_fades;  ///< While it is taken, if leases are on.
    bool duplicate = false;           ///< It was declared earlier, and is given in place of a new one.
};

}  // namespace ft
