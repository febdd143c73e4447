#pragma once

#include "gitd/cluster/barrier.hpp"
#include "gitd/cluster/lease.hpp"
#include "gitd/cluster/roster.hpp"

namespace ft::cluster {

/// Keeps the lease while this node leads, and takes it when it is free. The lease only spares the nodes from deposing
/// each other: what keeps the journal whole is in `SharedJournal`. Safe to call from any thread.
class Leadership {
public:
    /// `is_fit` says whether this node has caught up, and could lead.
    Leadership(LeaderLease& lease, SharedJournal& journal, Roster& roster, SigningKeys& keys,
               std::function<bool()> is_fit)
        : lease_(&lease), journal_(&journal), roster_(&roster), keys_(&keys), is_fit_(std::move(is_fit)) {}

    /// For one thread, every few hundredths of a second.
    void work();
    /// Leads no more, ever, and lets another take over at once.
    void resign();

private:
    [[nodiscard]] bool is_free() const;
    void step_down(std::string_view why);
    [[nodiscard]] LeaseHolder self() const { return {roster_->node(), roster_->instance()}; }

    LeaderLease* lease_;
    SharedJournal* journal_;
    Roster* roster_;
    SigningKeys* keys_;
    std::function<bool()> is_fit_;

    std::mutex mutex_;  ///< Guards the lease and the rest.
    Moment looked_;
    bool has_resigned_ = false;
};

}  // namespace ft::cluster
