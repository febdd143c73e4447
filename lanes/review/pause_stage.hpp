#pragma once

#include "lanes/proposals/lifecycle.hpp"

namespace ft {

/// Parks every pusher's proposal while an admin has paused landing. A pause holds for every branch.
class PauseStage final : public Stage {
public:
    explicit PauseStage(Lifecycle& lifecycle) : lifecycle_(&lifecycle) {}

    /// A `pause` of none resumes landing. `seen` is the pause that `by` was shown, if the call holds only for that one.
    [[nodiscard]] static Result<void> set_pause(Cycle& cycle, const std::optional<Pause>& pause,
                                                const std::optional<Pause>& seen, const std::string& by);

    [[nodiscard]] Conclusion judge_arrived(Evaluation& evaluation) override;
    void begin_cycle(Cycle& cycle) override;

private:
    Lifecycle* lifecycle_;
    std::optional<Pause> known_;  ///< As of the branch's last cycle.
};

}  // namespace ft
