#pragma once

#include <chrono>
#include <functional>

#include "ft/error.hpp"

namespace ft::cluster {

using namespace std::chrono_literals;

using Moment = std::chrono::steady_clock::time_point;

[[nodiscard]] inline Moment steady_now() {
    return std::chrono::steady_clock::now();
}

/// How long a request waits for a quorum or a leader. An election in NATS takes up to 9 seconds.
inline constexpr auto patience = 10s;
/// How often a node shows that it is there, and how long it may fail to before it counts as gone.
inline constexpr auto heartbeat = 500ms;
inline constexpr auto silence_max = 3s;
/// Between two tries of what is expected to work soon.
inline constexpr auto retry_pause = 25ms;

/// Says when long work is to be given up.
using GiveUp = std::function<bool()>;

[[nodiscard]] inline Error no_quorum() {
    return {ErrorKind::busy, "this node cannot reach a quorum of the NATS servers that hold the journal",
            "try again in a few seconds, or on another node"};
}

}  // namespace ft::cluster
