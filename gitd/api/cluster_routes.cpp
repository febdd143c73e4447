#include "gitd/api/call.hpp"
#include "gitd/os/log.hpp"

namespace ft {
namespace {

Peers& peers_for(const Call& call, Role role) {
    call.require_all_repositories(role, "the cluster");
    Peers* const peers = call.catalog.facilities().peers;
    if (peers == nullptr) {
        throw CallFailed{{ErrorKind::not_found, "this server is not a node of a cluster",
                          "docs/cluster.md says how to make it one"}};
    }
    return *peers;
}

ApiAnswer show_cluster(const Call& call) {
    const ClusterStatus status = peers_for(call, Role::viewer).status();
    Json journal;
    if (status.journal) {
        journal = {{"first", status.journal->first},
                   {"last", status.journal->last},
                   {"bytes", status.journal->bytes},
                   {"replicas", status.journal->replicas},
                   {"server", status.journal->server.empty() ? Json() : Json(status.journal->server)}};
    }
    Json nodes = Json::array();
    for (const ClusterStatus::Member& member : status.members) {
        nodes.push_back({{"name", member.name},
                         {"answers", member.sequence.has_value()},
                         {"sequence", member.sequence ? Json(*member.sequence) : Json()},
                         {"keys", member.keys}});
    }
    return answer({{"name", status.name},
                   {"node", status.node},
                   {"leader", status.leader.empty() ? Json() : Json(status.leader)},
                   {"sequence", status.sequence},
                   {"journal", journal},
                   {"nodes", nodes}});
}

ApiAnswer store_cluster_snapshot(const Call& call) {
    Peers& peers = peers_for(call, Role::owner);
    std::ignore = call.body({});
    const ClusterSnapshot snapshot = or_fail(peers.store_snapshot());
    return answer({{"sequence", snapshot.sequence}, {"bytes", snapshot.bytes}}, 201);
}

ApiAnswer forget_node(const Call& call) {
    or_fail(peers_for(call, Role::owner).forget(call.parts[0]));
    log_info("node forgotten", {{"subject", call.parts[0]}, {"by", call.caller().pusher.user}});
    return answer({{"forgotten", call.parts[0]}});
}

}  // namespace

std::vector<Route> cluster_routes() {
    return {{"GET", "cluster", show_cluster},
            {"POST", "cluster/snapshot", store_cluster_snapshot},
            {"DELETE", "cluster/nodes/*", forget_node}};
}

}  // namespace ft
