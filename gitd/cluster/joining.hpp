#pragma once

#include "ft/limits.hpp"
#include "gitd/cluster/settings.hpp"
#include "gitd/cluster/timing.hpp"
#include "gitd/store/data_directory.hpp"
#include "gitd/store/database.hpp"

namespace ft::cluster {

class LeaderLease;
class Nats;
class Subscription;

/// What a node was called when it last ran.
struct Membership {
    std::string cluster;
    std::string node;

    /// Empty if it never has.
    [[nodiscard]] static Membership of(const DataDirectory& directory);
};

/// A node's hold on its cluster.
struct Joined {
    std::shared_ptr<const Nats> nats;
    std::shared_ptr<LeaderLease> lease;
    std::shared_ptr<Subscription> name;  ///< Keeps other nodes from taking it.
};

/// Makes `directory`, whose database is closed, that of a node which can follow the journal: it founds the cluster,
/// starts from nothing or from a snapshot, or is one already. Any other is refused, with its data as it was.
[[nodiscard]] Result<Joined> join(const ClusterSettings& settings, const DataDirectory& directory, const Limits& limits,
                                  const GiveUp& give_up);

/// Ends the threads of libnats, which would otherwise run on while the process exits. For when all that `join` gave has
/// gone.
void finish_with_nats();

}  // namespace ft::cluster
