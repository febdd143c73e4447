#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ft/check.hpp"
#include "lanes/land/cycle.hpp"
#include "lanes/proposals/cycle_result.hpp"

namespace ft {

/// The commit that an external check is to test. It is stored, so that every node of a cluster can serve it.
struct Offer {
    Oid commit;
    std::vector<NewObject> objects;  ///< What it needs beyond the repository.

    static auto fields(auto& self) { return std::tie(self.commit, self.objects); }
};

/// The runs that the writer has under way, and the record of those that have ended.
class Runs {
public:
    /// `run` gets its id, its time and its branch here.
    RunId start(Cycle& cycle, Run run, std::shared_ptr<const ObjectSet> objects = {});
    void cancel(Cycle& cycle, RunId id);
    /// Records a result. Gives the whole run, unless it has been cancelled.
    [[nodiscard]] std::optional<Run> finish(Cycle& cycle, RunId id, RunResult result);

    [[nodiscard]] const std::map<RunId, Run>& under_way() const { return under_way_; }

    /// Takes back the offers of runs that a restart or a failed cycle has cut short.
    void take_back_old_offers(Cycle& cycle);
    /// Adds the runs that the host is to start and to cancel.
    void take_effects(Effects& effects);
    /// Gives up every run, because those who waited for them start again from the journal.
    void abandon();

private:
    std::map<RunId, Run> under_way_;
    std::vector<RunOrder> to_start_;
    std::vector<RunId> to_cancel_;
    bool may_have_old_offers_ = true;
};

/// An earlier pass of the very same check on the very same tree. A failure is never reused, since it may be chance.
[[nodiscard]] std::optional<Run> known_pass(const Ledger& ledger, const Check& check, const Oid& tree);

/// For a pass that may have been chance.
void forget_pass(Ledger& ledger, const Check& check, const Oid& tree);
/// The run in which tests of `check` failed on `tree`, if a later run has passed on it. Each is given once.
[[nodiscard]] std::optional<Run> take_disproved_failure(Ledger& ledger, const Check& check, const Oid& tree);

/// The tests that `run` ran. Empty if it had no report, and none if their list is not stored.
[[nodiscard]] std::optional<TestList> tests_of(const Run& run, const Ledger& ledger);

/// Whether two checks are one `[[check]]`, perhaps before and after an edit. Names are unique only for each `when`.
[[nodiscard]] inline bool is_same_check(const Check& left, const Check& right) {
    return left.name == right.name && left.when == right.when;
}

[[nodiscard]] Check as_run_at_the_gate(Check check);
[[nodiscard]] Check with_every_test(Check check);
/// The policy's checks for the gate, as it runs them.
[[nodiscard]] std::vector<Check> gate_checks_of(const Policy& policy);

/// `command`, with the set-up of the policy's first check that has one, unless it has its own.
[[nodiscard]] Check with_usual_setup(Check command, const Policy& policy);

/// The refusal for a change that has not passed `run`.
[[nodiscard]] Refusal refusal_for_run(const Run& run);

/// Whether `check` depends on any path of `changes`.
[[nodiscard]] bool touches(const Check& check, std::span<const Change> changes);

/// Whether what `run` found is true of `tree` too: nothing that its check depends on differs.
[[nodiscard]] bool stands_for(const Run& run, const Oid& tree, const Objects& objects);

/// `id` as a key. Newer runs sort first.
[[nodiscard]] inline std::string key_of(RunId id) {
    return codec::sortable(~static_cast<std::uint64_t>(id));
}

[[nodiscard]] inline RunId run_of(std::string_view key) {
    return RunId{~codec::from_sortable(key)};
}

}  // namespace ft
