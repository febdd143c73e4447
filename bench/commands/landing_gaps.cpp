#include "bench/commands/landing_gaps.hpp"

#include <algorithm>

namespace ft::bench {

void LandingGaps::answered(std::size_t agent, const Verdict& verdict) {
    work_->answered(agent, verdict);
    if (verdict.accepted) {
        const std::scoped_lock lock(mutex_);
        Pusher& pusher = agents_[agent];
        ++pusher.landings;
        longest_ = {std::max(longest_.overall_seconds, std::exchange(since_landing_, {}).seconds()),
                    std::max(longest_.one_agent_seconds, std::exchange(pusher.since_landing, {}).seconds())};
    }
}

void LandingGaps::mark() {
    const std::scoped_lock lock(mutex_);
    for (Pusher& pusher : agents_) {
        pusher.landings = 0;
    }
}

bool LandingGaps::any_went_on() const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(agents_, &Pusher::went_on);
}

bool LandingGaps::all_went_on() const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::all_of(agents_, &Pusher::went_on);
}

Gaps LandingGaps::take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(longest_, {});
}

}  // namespace ft::bench
