#pragma once

#include "lanes/proposals/stage.hpp"

namespace ft {

/// Keeps one branch's work from reaching another by accident, or twice, and notes where a backport comes from.
class BackportStage final : public Stage {
public:
    [[nodiscard]] Conclusion judge_screened(Evaluation& evaluation) override;
    void on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) override;
};

}  // namespace ft
