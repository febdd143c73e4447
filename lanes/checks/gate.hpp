#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lanes/checks/runs.hpp"

namespace ft {

/// Some waiting proposals, landed on trunk in a cycle that is then dropped.
struct Rehearsal {
    std::vector<ProposalId> proposals;
    std::vector<Accepted> accepted;  ///< For each of them.
    Oid tree;
    std::shared_ptr<const ObjectSet> objects;
};

/// A rehearsal that may land as it is.
struct Passed {
    Rehearsal trial;
    std::vector<Run> runs;
};

/// Keeps changes from trunk until the checks that they touch have passed on the merged tree; docs/checks.md has the
/// rules. Changes that need the same checks share a queue, and are tested together. Queues do not wait for each other.
class Gate {
public:
    /// What the gate has its writer do.
    struct Hands {
        /// Leaves out those that do not apply after the ones before them. If the first does not apply, it leaves the
        /// gate.
        std::function<Rehearsal(const std::vector<ProposalId>&)> rehearse;
        std::function<void(ProposalId, Refusal)> refuse;
        std::function<void(ProposalId, std::string_view)> tell;
    };

    Gate() = default;
    /// Takes up the searches for a guilty change that `ledger` has.
    explicit Gate(const Ledger& ledger);

    /// Takes up the policy's checks. If they have changed, or with `empties`, it lets all go, and returns them.
    [[nodiscard]] std::vector<ProposalId> follow(Cycle& cycle, Runs& runs, bool empties = false);

    /// Queues a proposal if any check depends on what it changes, and then names those checks. It goes before those of
    /// a lower `rank`.
    [[nodiscard]] std::optional<std::string> admit(ProposalId id, std::span<const Step> steps, std::uint32_t rank);
    /// The names of the checks that one which is here waits for.
    [[nodiscard]] std::string awaited_by(ProposalId id) const;
    /// Does nothing if it is not here.
    void leave(ProposalId id, Cycle& cycle, Runs& runs);
    [[nodiscard]] bool holds(ProposalId id) const { return places_.contains(id); }

    void hear(const Run& run, Cycle& cycle, Runs& runs);
    [[nodiscard]] bool has_work() const;
    /// Starts runs, and returns to their pushers those that fail. Nothing may have landed in `cycle` yet. What it gives
    /// is to land, and stays here until it does. Unless it `may_land`, it gives nothing, and `has_passed` tells.
    [[nodiscard]] std::optional<Passed> work(Cycle& cycle, Runs& runs, const Hands& hands, std::size_t proposals_max,
                                             bool may_land);
    /// Has every queue look at trunk again.
    void wake();
    [[nodiscard]] bool has_passed() const;
    [[nodiscard]] bool has_passed(ProposalId id) const { return holds(id) && places_.at(id).queue->has_passed; }

private:
    struct Known {
        Run run;
        std::shared_ptr<const ObjectSet> objects;
    };

    /// Its listed fields outlast a restart.
    struct Queue {
        std::vector<Check> policy;  ///< All the checks of the gate when it was made.
        std::vector<Check> checks;
        /// They have failed together, so one of them is guilty.
        std::vector<ProposalId> suspects;
        std::uint32_t failures = 0;  ///< In this search.

        std::vector<ProposalId> waiting;
        std::vector<ProposalId> on_trial;
        std::shared_ptr<const ObjectSet> trial_objects;
        std::vector<RunId> running;
        std::vector<Known> passes;
        std::optional<Known> failure;
        /// Set once another queue's landing has spoilt a pass. Those that share a check with it then let it go first.
        std::optional<std::uint64_t> insists_since;
        bool is_due = true;
        bool has_passed = false;  ///< Its last trial needed no more runs.

        static auto fields(auto& self) { return std::tie(self.policy, self.checks, self.suspects, self.failures); }
    };

    [[nodiscard]] std::optional<Passed> step(Queue& queue, Cycle& cycle, Runs& runs, const Hands& hands,
                                             std::size_t proposals_max);
    bool settle_failure(Queue& queue, Cycle& cycle, const Hands& hands);
    void start_runs(Queue& queue, const Rehearsal& trial, const std::vector<Check>& checks, Cycle& cycle, Runs& runs,
                    const Hands& hands);
    void end_trial(Queue& queue, Cycle& cycle, Runs& runs);
    [[nodiscard]] bool must_yield(const Queue& queue) const;
    static void save(Queue& queue, Cycle& cycle);

    struct Place {
        Queue* queue = nullptr;
        std::uint32_t rank = 0;
    };

    std::vector<Check> checks_;
    std::map<std::string, Queue> queues_;
    std::unordered_map<ProposalId, Place> places_;
    std::uint64_t insistings_ = 0;
};

}  // namespace ft
