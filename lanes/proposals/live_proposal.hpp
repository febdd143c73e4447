#pragma once

#include <memory>
#include <vector>

#include "lanes/proposals/proposal_state.hpp"
#include "lanes/validate/prepared_push.hpp"

namespace ft {

/// A push that is waiting for its answer.
struct Waiter {
    Reply reply;
    Pusher pusher;
    Oid head;
    Progress progress;  ///< May be null.
    std::string branch;

    /// The outcome of a push that is not yet a proposal.
    [[nodiscard]] Outcome queued(const Head& trunk, Time time) const {
        return {.status = Status::queued,
                .trunk = trunk.tip,
                .head = head,
                .pusher = pusher,
                .time = time,
                .branch = trunk.branch};
    }

    [[nodiscard]] Outcome returned(const Head& trunk, Time time, Refusal refusal) const {
        Outcome outcome = queued(trunk, time);
        outcome.status = Status::returned;
        outcome.refusal = std::move(refusal);
        return outcome;
    }
};

/// A proposal that has neither landed nor been returned. Its submission and the members in `fields` outlast a restart.
class LiveProposal {
public:
    [[nodiscard]] ProposalId id() const { return outcome.proposal; }
    [[nodiscard]] const ProposalState& state() const { return state_; }

    template <typename... States>
    [[nodiscard]] bool is() const {
        return is_any_of<States...>(state_);
    }

    /// Whether `stage` has parked the proposal and not released it. That stays true while it is sealed.
    [[nodiscard]] bool is_kept_by(const Stage& stage) const {
        const auto* sealed = std::get_if<state::Sealed>(&state_);
        const auto* parked =
            sealed != nullptr && sealed->parked_before ? &*sealed->parked_before : std::get_if<state::Parked>(&state_);
        return parked != nullptr && parked->stage == &stage;
    }

    void tell_waiters(std::string_view line) const {
        for (const Waiter& waiter : waiters) {
            if (waiter.progress) {
                waiter.progress(line);
            }
        }
    }

    static auto fields(auto& self) { return std::tie(self.outcome, self.commits, self.follows, self.intent); }

    Outcome outcome;
    std::vector<Oid> commits;
    ProposalId follows = ProposalId::none;  ///< The live proposal whose commits it contains.
    std::string intent;                     ///< As its push named it.

    /// Null while only the journal has the push, as it does for held proposals.
    std::unique_ptr<PreparedPush> push;
    std::vector<Waiter> waiters;
    bool stored = false;
    std::uint32_t faults = 0;     ///< How often the server has failed while deciding it.
    bool has_been_ready = false;  ///< Its waiters have been told when the publisher's next push is.

private:
    friend class ProposalTable;

    ProposalState state_;
};

}  // namespace ft
