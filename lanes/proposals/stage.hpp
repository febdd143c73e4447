#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lanes/land/cycle.hpp"
#include "lanes/proposals/cycle_result.hpp"
#include "lanes/proposals/live_proposal.hpp"

namespace ft {

/// The stage has no objection.
struct Proceed {};

/// The proposal leaves its lane until the stage releases it with `Lifecycle::release`. It then starts again from the
/// first stage.
struct Park {
    std::string notice;  ///< Tells waiting pushers what the proposal waits for. May be empty.
    /// The proposal is stored, so that it outlasts a restart. A short wait is not worth that write.
    bool is_stored = true;
};

/// The proposal is returned or, with the code `held`, waits for a person.
using Refuse = Refusal;

using Conclusion = std::variant<Proceed, Park, Refuse>;

/// One pass of one proposal through the stages, against trunk as `cycle` has it.
struct Evaluation {
    Cycle& cycle;
    const LiveProposal& proposal;
    PreparedPush& push;
    const Objects& objects;  ///< The push's own, and the repository's.
    /// The proposal has left its lane earlier, and is looked at again in a trial. Nobody hears of the verdict.
    bool is_trial = false;
    Review review;        ///< Kept with the proposal, except after a trial.
    Screening screening;  ///< Set from `judge_screened` on.
    Accepted accepted;    ///< `rebased` is set from `judge_merged` on. Stages add to the rest.

    /// Whether the proposal has had its wait already. One that a trial takes along with its leader has not.
    [[nodiscard]] bool is_second_look() const {
        return is_trial && !proposal.is<state::Following, state::Arrived, state::Queued>();
    }
};

/// One condition for landing, with the rows and the memory that it needs. Each method has a default that does nothing.
/// To add a stage, derive from this class and add it to the list in lanes/writer/branch.hpp.
///
/// A stage is made from the stored rows at each start, after a failed cycle, and at each change of leader. Proposals
/// that it had parked then arrive again, unless `find_parked` claims them.
class Stage {
public:
    virtual ~Stage() = default;

    /// Every stage is asked at each of these four points, in the order of the list, until one does not say `Proceed`.
    /// They may be asked in a trial, so they change nothing but the evaluation.
    [[nodiscard]] virtual Conclusion judge_arrived(Evaluation& /*evaluation*/) { return Proceed{}; }
    /// The change is new, and breaks no rule as it was pushed.
    [[nodiscard]] virtual Conclusion judge_screened(Evaluation& /*evaluation*/) { return Proceed{}; }
    /// The change's reads hold, and it is merged with trunk but for generated files. A stage may finish `rebased`.
    [[nodiscard]] virtual Conclusion judge_merged(Evaluation& /*evaluation*/) { return Proceed{}; }
    /// `rebased` is what would land, and has been screened.
    [[nodiscard]] virtual Conclusion judge_validated(Evaluation& /*evaluation*/) { return Proceed{}; }

    /// The writer has parked the proposal, as this stage's verdict asked.
    virtual void on_parked(Evaluation& /*evaluation*/) {}
    /// Validation or any stage has refused a pusher's proposal. This stage may add to `refusal`, or park it instead.
    [[nodiscard]] virtual std::optional<Park> on_refused(Evaluation& /*evaluation*/, Refusal& /*refusal*/) {
        return std::nullopt;
    }
    /// Follows every transition of every proposal. A stage drops here what it keeps about a proposal that has left it.
    virtual void on_moved(Cycle& /*cycle*/, const LiveProposal& /*live*/) {}
    /// `on_landed` and `on_returned` come just before a proposal's last transition.
    virtual void on_landed(Cycle& /*cycle*/, const LiveProposal& /*live*/, Landing& /*landing*/) {}
    virtual void on_returned(Cycle& /*cycle*/, const LiveProposal& /*live*/, const Refusal& /*refusal*/) {}
    /// Every stage hears of every run, also of those that another stage started.
    virtual void on_run_finished(Cycle& /*cycle*/, const Run& /*run*/) {}
    /// Trunk has been set, by an import or an admin, outside any cycle.
    virtual void on_trunk_set() {}

    /// The steps of each cycle, in order. `sweep` comes only after `Lifecycle::request_sweep`.
    virtual void sweep(Cycle& /*cycle*/) {}
    virtual void begin_cycle(Cycle& /*cycle*/) {}
    /// Once the lanes are served: a parked proposal that is to be decided at once, or none.
    [[nodiscard]] virtual ProposalId next_to_decide(Cycle& /*cycle*/) { return ProposalId::none; }
    virtual void after_landings(Cycle& /*cycle*/) {}
    virtual void end_cycle(Cycle& /*cycle*/) {}
    /// The cycle is drafted. Its effects are started once it is durable, and dropped if it fails.
    virtual void take_effects(Effects& /*effects*/) {}

    /// When the stage needs a cycle though nothing new comes.
    [[nodiscard]] virtual std::optional<Time> next_due() const { return std::nullopt; }
    /// Refuses a proposal that must not wait for `leader`, the live proposal that it builds on.
    [[nodiscard]] virtual Refusable<void> check_follower(const LiveProposal& /*live*/,
                                                         const LiveProposal& /*leader*/) const {
        return {};
    }
    /// At a start: why a stored proposal is parked here, if the stage's own rows say that it is.
    [[nodiscard]] virtual std::optional<Park> find_parked(ProposalId /*id*/) const { return std::nullopt; }
};

/// A branch's stages, in the order in which they are asked.
using StageList = std::vector<Stage*>;

/// A stage whose parked proposals pass in batches, each of which lands whole or not at all.
class BatchStage : public Stage {
public:
    /// Works on the batches, in a cycle that has not moved trunk. With `may_land`, it may give one batch, in order,
    /// which the caller must seal at once.
    [[nodiscard]] virtual std::vector<Cleared> take_batch(Cycle& cycle, std::size_t proposals_max, bool may_land) = 0;
    /// Whether `take_batch` has anything to do.
    [[nodiscard]] virtual bool has_work() const = 0;
    /// Whether any batch, or that of one proposal, waits only for `may_land`.
    [[nodiscard]] virtual bool has_passed() const = 0;
    [[nodiscard]] virtual bool has_passed(ProposalId id) const = 0;
    /// Has every batch look at trunk again.
    virtual void wake() = 0;
};

}  // namespace ft
