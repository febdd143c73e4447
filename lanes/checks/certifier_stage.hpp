#pragma once

#include <map>
#include <optional>

#include "lanes/checks/certification_state.hpp"
#include "lanes/checks/cycle_services.hpp"
#include "lanes/checks/side_runs.hpp"
#include "lanes/proposals/admission.hpp"
#include "lanes/work/intent_service.hpp"

namespace ft {

/// Tests the newest trunk behind the landings, moves `certified` while it is green, and finds what made it red.
/// docs/use/checks.md has the rules. A bisect goes on beside the testing of newer trunks, which may end it.
/// This stage stops no proposal, and notes those that a person has allowed to remove tests.
class CertifierStage final : public Stage {
public:
    CertifierStage(const Context& context, const Ledger& ledger, Admission& admission, IntentService& intents,
                   Runs& runs);

    [[nodiscard]] const CertificationState& state() const { return state_; }
    /// A person agrees that the tests which are missing from the last passing commit may stay so. `commit` is that
    /// commit, or none for whichever it is.
    [[nodiscard]] Result<void> accept_lost_tests(Cycle& cycle, const Oid& commit, const std::string& by);
    /// Starts another round though trunk has not moved.
    void test_trunk_again();

    [[nodiscard]] Conclusion judge_validated(Evaluation& evaluation) override;
    void on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) override;
    void on_run_finished(Cycle& cycle, const Run& run) override;
    void on_trunk_set() override { due_ = Time{}; }
    void after_landings(Cycle& cycle) override;
    [[nodiscard]] std::optional<Time> next_due() const override { return due_; }

private:
    /// What makes the newest trunk fail, beside the commit that the bisect has found.
    enum class Cause { unknown, same, other };

    void start_over(CycleServices& services);
    void begin_round(CycleServices& services, std::vector<Check> checks);
    void advance_round(CycleServices& services);
    [[nodiscard]] std::optional<Run> valid_pass(const Check& check, const Oid& tree, Cycle& cycle) const;
    void end_round(CycleServices& services);
    void conclude_green(CycleServices& services, std::string lost_tests);
    void certify(CycleServices& services, const std::string& accepted_by);

    void conclude_red(CycleServices& services, const Run& failure);
    /// `known` has what an earlier breakage of the same check hands on.
    void begin_breakage(CycleServices& services, const TipFailure& failure, Breakage known);
    /// Reopens the repair intent if it has landed and trunk at `height` is red all the same. Returns whether it
    /// did.
    bool reopen_repair(CycleServices& services, std::uint64_t height, const std::string& why);
    void rewrite_repair(CycleServices& services);
    void end_breakage(CycleServices& services, bool is_mended, std::string reason);
    /// Bisects, and moves on from each cause that has been mended. Returns whether a revert is wanted.
    [[nodiscard]] bool follow_breakage(CycleServices& services);
    /// Returns whether the bisect has ended.
    [[nodiscard]] bool bisect(CycleServices& services);
    /// Finds out whether the bisect's commit still causes the `unexplained` failure, and moves on if it does not.
    [[nodiscard]] Cause explain_failure(CycleServices& services);
    [[nodiscard]] bool name_first_bad(CycleServices& services);
    void propose_revert(Cycle& cycle);

    Admission* admission_;
    IntentService* intents_;
    Runs* runs_;
    bool releases_;  ///< Each certified commit gets a release queued.
    CertificationState state_;
    std::map<RunId, Check> round_runs_;
    SideRuns comparisons_;  ///< For the round: which tests earlier trees had.
    SideRuns mend_trials_;  ///< For the breakage: whether its cause has been mended.
    RunId probe_ = RunId::none;
    std::uint64_t probed_height_ = 0;
    std::optional<Run> probed_;  ///< The probe that has just ended.
    std::optional<Time> due_ = Time{};
    /// After a run that could not be made, none is started until then.
    Time next_try_;
    bool again_ = false;
    bool changed_ = false;
};

}  // namespace ft
