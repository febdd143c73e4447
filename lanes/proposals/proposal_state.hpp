#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "ft/clock.hpp"

namespace ft {

class Stage;

/// The states of a proposal. docs/develop/architecture.md has the diagram.
namespace state {

/// A new or released proposal has yet to be measured against trunk and find its lane.
struct Arrived {};

/// The proposal is in its lane, to be screened, validated and put to every stage.
struct Queued {};

/// The proposal builds on another live proposal, and waits for that one to land.
struct Following {};

/// The server failed while deciding the proposal.
struct Retrying {
    Time due;
};

/// A parked proposal leaves its lane until `stage` releases it.
struct Parked {
    const Stage* stage = nullptr;
    std::string notice;  ///< Tells a pusher what the proposal waits for.
};

/// The proposal waits for a person, and its pusher has been told so.
struct Held {};

/// The proposal has passed every stage, and waits for the publisher's next push. Every stage is then asked again.
struct Ready {
    std::uint64_t place = 0;  ///< In the order of becoming ready.
};

/// The proposal's commits are signed. The publisher may have them, so it can be neither withdrawn nor returned.
struct Sealed {
    /// Where the proposal goes back to if the publisher does not take it. With none, it arrives again.
    std::optional<Parked> parked_before;
};

struct Landed {};
struct Returned {};

}  // namespace state

using ProposalState = std::variant<state::Arrived, state::Queued, state::Following, state::Retrying, state::Parked,
                                   state::Held, state::Ready, state::Sealed, state::Landed, state::Returned>;

template <typename... States>
[[nodiscard]] bool is_any_of(const ProposalState& current) {
    return (std::holds_alternative<States>(current) || ...);
}

/// Whether a proposal may go from the one state to the other.
[[nodiscard]] inline bool is_allowed(const ProposalState& from, const ProposalState& to) {
    using namespace state;
    if (is_any_of<Landed, Returned>(from)) {
        return false;
    }
    if (is_any_of<Sealed>(from)) {
        return is_any_of<Landed, Arrived, Parked, Sealed>(to);
    }
    if (is_any_of<Arrived, Held, Returned>(to)) {
        return true;
    }
    // The gate seals a stack together. A follower has arrived again if its leader has just landed.
    if (is_any_of<Arrived>(from)) {
        return is_any_of<Queued, Following, Retrying, Sealed>(to);
    }
    if (is_any_of<Queued, Parked>(from)) {
        return is_any_of<Parked, Retrying, Ready, Sealed>(to);
    }
    return is_any_of<Ready, Following>(from) ? is_any_of<Sealed>(to)
                                             : is_any_of<Retrying>(from) && is_any_of<Retrying>(to);
}

}  // namespace ft
