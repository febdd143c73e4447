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

/// Keeps changes from trunk until the checks that they touch have passed on the merged tree; docs/checks.md has the
/// rules. Changes that need the same checks share a queue, and are tested together. Queues do not wait for each other.
class Gate {
public:
    /// What the gate has its writer do.
    struct Hands {
        /// Leaves out those that do not apply after the ones before them. If the first does not apply, it leaves the
        /// gate.
        std::function<Rehearsal(const std::vector<ProposalId>&)> rehearse;
        std::function<void(Rehearsal, const std::vector<Run>& passes)> land;
        std::function<void(ProposalId, Refusal)> refuse;
        std::function<void(ProposalId, std::string_view)> tell;
    };

    Gate() = default;
    /// Takes up the searches for a guilty change that `ledger` has.
    explicit Gate(const Ledger& ledger);

    /// Takes up the policy's checks. If they have changed, or with `empties`, it lets all go, and returns them.
    [[nodiscard]] std::vector<ProposalId> follow(Cycle& cycle, Runs& runs, bool empties = false);

    /// Queues a proposal if any check depends on what it changes, and then names those checks.
    [[nodiscard]] std::optional<std::string> admit(ProposalId id, std::span<const Step> steps, bool is_urgent);
    /// Does nothing if it is not here.
    void leave(ProposalId id, Cycle& cycle, Runs& runs);
    [[nodiscard]] bool holds(ProposalId id) const { return places_.contains(id); }

    void hear(const Run& run, Cycle& cycle, Runs& runs);
    [[nodiscard]] bool has_work() const;
    /// Starts runs, and lands or returns what they have decided. Nothing may have landed in `cycle` yet.
    void work(Cycle& cycle, Runs& runs, const Hands& hands, std::size_t proposals_max);

private:
    struct Known {
        Run run;
        std::shared_ptr<const ObjectSet> objects;
    };

    /// Its listed fields outlast a restart.
    struct Queue {
        std::vector<Check> policy;  ///< All the checks of the gate when it was made.
        std::vector<Check> checks;
        /// They have failed together, so one of them is guilty. They are the first of `waiting`.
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

        static auto fields(auto& self) { return std::tie(self.policy, self.checks, self.suspects, self.failures); }
    };

    void step(Queue& queue, Cycle& cycle, Runs& runs, const Hands& hands, std::size_t proposals_max);
    bool settle_failure(Queue& queue, Cycle& cycle, const Hands& hands);
    void start_runs(Queue& queue, const Rehearsal& trial, const std::vector<Check>& checks, Cycle& cycle, Runs& runs,
                    const Hands& hands);
    void end_trial(Queue& queue, Cycle& cycle, Runs& runs);
    [[nodiscard]] bool must_yield(const Queue& queue) const;
    static void save(Queue& queue, Cycle& cycle);

    std::vector<Check> checks_;
    std::map<std::string, Queue> queues_;
    std::unordered_map<ProposalId, Queue*> places_;
    std::uint64_t insistings_ = 0;
};

}  // namespace ft
