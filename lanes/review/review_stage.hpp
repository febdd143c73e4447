#pragma once

#include "lanes/proposals/admission.hpp"
#include "lanes/requests/contest_stage.hpp"

namespace ft {

/// A person's approval or rejection of a proposal, or their request for changes.
struct Ruling {
    ProposalId proposal = ProposalId::none;
    Decision decision;
    std::string seen_version;  ///< The `review_version` that the person was shown, or empty.
    /// A rule to learn, which is proposed in the same record if the ruling holds. May be null.
    std::unique_ptr<PreparedPush> lesson;
    Reviewer reviewer{.is_admin = true};
};

/// Holds a proposal for a person, or parks it for the models, until every concern of the policy about it is answered.
class ReviewStage final : public Stage {
public:
    ReviewStage(const Screen& screen, Lifecycle& lifecycle, Admission& admission, IntentService& intents,
                ContestStage& contests)
        : screen_(&screen), lifecycle_(&lifecycle), admission_(&admission), intents_(&intents), contests_(&contests) {}

    /// The next three methods are in rulings.cpp.
    [[nodiscard]] Result<void> rule(Cycle& cycle, Ruling ruling);
    void on_models_answered(Cycle& cycle, ProposalId id, ModelsAnswer given);
    /// Releases a proposal that waits for a budget.
    void ask_models_again(Cycle& cycle, ProposalId id);

    [[nodiscard]] Conclusion judge_screened(Evaluation& evaluation) override;
    [[nodiscard]] Conclusion judge_merged(Evaluation& evaluation) override;
    [[nodiscard]] Conclusion judge_validated(Evaluation& evaluation) override;
    void on_parked(Evaluation& evaluation) override { questions_.push_back(evaluation.proposal.id()); }
    void on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) override;
    void on_returned(Cycle& cycle, const LiveProposal& live, const Refusal& refusal) override;
    void take_effects(Effects& effects) override { effects.questions_for_models = std::exchange(questions_, {}); }

private:
    [[nodiscard]] Result<void> rule_on_live(Cycle& cycle, LiveProposal& live, Ruling& ruling);
    [[nodiscard]] Result<void> take_approval(Cycle& cycle, LiveProposal& live, Decision made, std::string_view seen);
    void ask_for_changes(Cycle& cycle, LiveProposal& live, Decision made);
    void approve(Cycle& cycle, LiveProposal& live, Decision made);
    void reject(Cycle& cycle, LiveProposal& live, Decision made);

    const Screen* screen_;
    Lifecycle* lifecycle_;
    Admission* admission_;
    IntentService* intents_;
    ContestStage* contests_;
    std::vector<ProposalId> questions_;
};

}  // namespace ft
