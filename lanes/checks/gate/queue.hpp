#pragma once

#include <deque>
#include <list>
#include <unordered_map>

#include "lanes/checks/flake_stage.hpp"
#include "lanes/checks/gate/search.hpp"

namespace ft {

/// The proposals that need the same checks. Those that nothing speaks against go in *the line*: batches, each tested
/// on top of those before it. A batch that fails leaves the line for a search, and the line goes on without it.
class GateQueue {
public:
    /// What outlasts a restart.
    struct Stored {
        std::vector<Check> policy;  ///< All the checks of the gate when the queue was made.
        std::vector<Check> checks;
        ProposalIds suspects;
        std::uint32_t recently_returned = 0;
        std::vector<std::uint32_t> search_sizes;  ///< Divides `suspects`. What is left over is one more search.
        std::uint32_t recently_decided = 0;
        std::vector<std::vector<RunId>> search_evidence;

        static auto fields(auto& self) {
            return std::tie(self.policy, self.checks, self.suspects, self.recently_returned, self.search_sizes,
                            self.recently_decided, self.search_evidence);
        }
    };

    struct Bounds {
        std::size_t runs_max = 1;
        std::size_t proposals_max = 1;
    };

    GateQueue(Stored stored, const Ledger& ledger, Lifecycle& lifecycle, Runs& runs, FlakeStage& flakes);

    [[nodiscard]] const std::vector<Check>& checks() const { return stored_.checks; }
    [[nodiscard]] TrialRunner& runner() { return runner_; }

    /// Queues the proposal before those of a lower rank.
    void add(ProposalId id, std::uint32_t rank);
    [[nodiscard]] std::uint32_t rank_of(ProposalId id) const { return members_.at(id).rank; }
    void remove(Cycle& cycle, ProposalId id, bool has_landed);
    void cancel_all(Cycle& cycle);
    /// Returns whether `run` is one of the queue's.
    bool take_result(Cycle& cycle, const Run& run);

    /// Acts on the trials that have ended, which may return proposals.
    void conclude(const GateTools& tools);
    void start_trials(const GateTools& tools, const Bounds& bounds);
    /// The first batch of the line, if it has passed. It stays there until it has landed.
    [[nodiscard]] const GateTrial* passed_batch() const {
        return !line_.empty() && line_.front().has_passed() ? &line_.front() : nullptr;
    }

    /// Trunk has changed under the line, whose batches must be tested again.
    void restart_line(Cycle& cycle) { cut_line(cycle, 0); }
    [[nodiscard]] bool has_line() const { return !line_.empty(); }

    /// Stores the searches, if they have changed.
    void save(Cycle& cycle, const std::string& key);

private:
    struct Member {
        std::uint32_t rank = 0;
        bool is_cleared = false;  ///< It has passed in a trial that could not land.
        std::uint32_t failures_since = 0;
    };

    void cut_line(Cycle& cycle, std::size_t from);
    void begin_search(GateTrial failed, const Ledger& ledger);
    void send_back(Cycle& cycle, const ProposalIds& ids, const Refusal& refusal);
    void count_decision(bool is_returned);
    bool start_next_trial(const GateTools& tools, const Bounds& bounds);
    bool extend_line(const GateTools& tools, const Bounds& bounds);
    [[nodiscard]] ProposalIds next_batch(const Bounds& bounds) const;
    [[nodiscard]] std::size_t untested_in_a_batch() const;
    [[nodiscard]] std::size_t runs_under_way() const;

    Stored stored_;
    Lifecycle* lifecycle_;
    FlakeStage* flakes_;
    TrialRunner runner_;
    ProposalIds waiting_;  ///< All members, in order.
    std::unordered_map<ProposalId, Member> members_;
    std::deque<GateTrial> line_;
    std::list<GateSearch> searches_;
};

}  // namespace ft
