#include "lanes/review/pause_stage.hpp"

#include <fmt/core.h>

namespace ft {
namespace {

std::string describe_pause(const Pause& pause) {
    return fmt::format("{} has paused landing{}{}", pause.by, pause.reason.empty() ? "" : ": ", pause.reason);
}

/// The API gives times in whole seconds.
bool is_same_pause(const Pause& one, const Pause& other) {
    return one.by == other.by && one.reason == other.reason && unix_seconds(one.since) == unix_seconds(other.since);
}

}  // namespace

Result<void> PauseStage::set_pause(Cycle& cycle, const std::optional<Pause>& pause, const std::optional<Pause>& seen,
                                   const std::string& by) {
    std::optional<Pause>& current = cycle.ledger().head.pause;
    if (seen && current && !is_same_pause(*seen, *current)) {
        return fail(ErrorKind::conflict, "this is another pause: " + describe_pause(*current),
                    "resume again if that one is over too");
    }
    if (pause || current) {
        cycle.announce({.kind = pause ? Event::Kind::trunk_paused : Event::Kind::trunk_resumed,
                        .user = by,
                        .text = pause ? describe_pause(*pause) : "landing goes on"});
    }
    current = pause;
    return {};
}

void PauseStage::begin_cycle(Cycle& cycle) {
    const std::optional<Pause>& pause = cycle.ledger().head.pause;
    // Under a new pause the proposals are parked again, with its reason.
    if (known_ && !(pause && is_same_pause(*pause, *known_))) {
        lifecycle_->release_all(cycle, *this);
    }
    known_ = pause;
}

Conclusion PauseStage::judge_arrived(Evaluation& evaluation) {
    const std::optional<Pause>& pause = evaluation.cycle.ledger().head.pause;
    // A revert is often what a pause is for.
    if (!pause || evaluation.push.submission.order) {
        return Proceed{};
    }
    return Park{"waiting: " + describe_pause(*pause)};
}

}  // namespace ft
