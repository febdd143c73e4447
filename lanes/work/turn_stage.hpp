#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "lanes/proposals/lifecycle.hpp"
#include "lanes/work/path_index.hpp"

namespace ft {

/// Who uses which paths. Two uses clash where one writes what the other reads or writes.
template <typename Owner>
struct PathUses {
    void add(const Footprint& footprint, const Owner& owner) {
        reads.add(footprint.reads, owner);
        writes.add(footprint.writes, owner);
    }

    void remove(const Footprint& footprint, const Owner& owner) {
        reads.remove(footprint.reads, owner);
        writes.remove(footprint.writes, owner);
    }

    /// Whether `test` says yes to the owner of any use that clashes with `footprint`.
    template <typename Test>
    [[nodiscard]] bool any_clash(const Footprint& footprint, const Test& test) const {
        const auto by_owner = [&](const Path& /*path*/, const Owner& owner) { return test(owner); };
        return writes.any_overlap(footprint.writes, by_owner) || reads.any_overlap(footprint.writes, by_owner) ||
               writes.any_overlap(footprint.reads, by_owner);
    }

    PathIndex<Owner> reads;
    PathIndex<Owner> writes;
};

/// Gives turns, so that work which keeps being returned lands in the end; docs/use/work.md has the rules.
///
/// This stage parks a proposal that writes what another pusher's turn covers, and one that requests its own turn.
class TurnStage final : public Stage {
public:
    /// Takes up the retry states and turns that `ledger` has.
    TurnStage(const Context& context, const Ledger& ledger, Lifecycle& lifecycle);

    [[nodiscard]] Conclusion judge_arrived(Evaluation& evaluation) override;
    void on_parked(Evaluation& evaluation) override;
    /// Parks the proposal if it has earned a turn. If its pusher has a turn already, adds that to `refusal`.
    [[nodiscard]] std::optional<Park> on_refused(Evaluation& evaluation, Refusal& refusal) override;
    void on_moved(Cycle& cycle, const LiveProposal& live) override;
    void on_landed(Cycle& cycle, const LiveProposal& live, Landing& landing) override;

    /// Ends the turns of pushers who have lost their access.
    void sweep(Cycle& cycle) override;
    void begin_cycle(Cycle& cycle) override { release_freed(cycle); }
    /// Starts the next turn that can start, and returns the proposal that requested it.
    [[nodiscard]] ProposalId next_to_decide(Cycle& cycle) override;
    void end_cycle(Cycle& cycle) override { release_freed(cycle); }
    [[nodiscard]] std::optional<Time> next_due() const override;

private:
    /// What is known of one pusher's work that has been returned.
    struct RetryState {
        Pusher pusher;
        Time first_arrived;
        Time told;                 ///< When the work was last returned.
        std::uint64_t height = 0;  ///< Trunk's height at that time.
        std::vector<Path> paths;   ///< The paths that sent the work back.
        std::optional<Time> turn_ends;
        Footprint covered;              ///< What its turn covers.
        std::uint64_t base_height = 0;  ///< The height of the trunk that the work was made on.

        static auto fields(auto& self) {
            return std::tie(self.pusher, self.first_arrived, self.told, self.height, self.paths, self.turn_ends,
                            self.covered.reads, self.covered.writes, self.base_height);
        }
    };

    /// The order of first arrival.
    using Place = std::pair<Time, ProposalId>;

    struct TurnRequest {
        Place place;
        RetryState retry;  ///< As it will be once its turn starts.
        std::chrono::milliseconds attempt{};
    };

    [[nodiscard]] bool any_running() const { return !ends_.empty(); }
    /// The pusher whose turn covers what the push writes, or null.
    [[nodiscard]] const Pusher* holder_ahead_of(const PreparedPush& push, const Objects& objects) const;
    /// Forgets a proposal that has been decided or withdrawn.
    void leave(ProposalId id);
    /// Does nothing if the pusher has no turn.
    void end_turn(const std::string& pusher, Cycle& cycle);
    /// Ends the turns whose time is up, or all of them if the policy has none.
    void expire(Cycle& cycle);
    void release_freed(Cycle& cycle);
    void request_turn(ProposalId id, RetryState retry, std::chrono::milliseconds attempt, Cycle& cycle);
    [[nodiscard]] bool can_start(const TurnRequest& request) const;
    void remember(RetryState retry);
    void store(RetryState retry, Cycle& cycle);
    /// Has the requests for turns on these paths tried again.
    void wake_requests(const Footprint& footprint);

    const Context* context_;
    Lifecycle* lifecycle_;

    /// By pusher.
    std::unordered_map<std::string, RetryState> retry_states_;
    std::set<std::pair<Time, std::string>> by_told_;

    PathUses<std::string> running_;
    std::set<std::pair<Time, std::string>> ends_;

    /// What each parked proposal writes. It stays here until it is decided, so that no new turn gets ahead of it.
    std::map<ProposalId, Footprint> parked_;
    PathUses<ProposalId> parked_uses_;
    std::unordered_map<std::string, std::vector<ProposalId>> parked_behind_;
    std::vector<ProposalId> freed_;  ///< The proposals that are to go back to their lanes.

    std::map<ProposalId, TurnRequest> requests_;
    std::set<std::string> requesting_pushers_;
    PathUses<Place> requested_;
    std::set<Path> freed_paths_;
    std::set<Place> requests_to_try_;
};

}  // namespace ft
