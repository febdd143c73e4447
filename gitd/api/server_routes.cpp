#include "gitd/api/call.hpp"
#include "gitd/operate/snapshot.hpp"
#include "gitd/os/log.hpp"

namespace ft {
namespace {

/// The server writes only into its own directory. The command that asked copies the files out, with its own rights.
ApiAnswer make_snapshot(const Call& call) {
    if (call.caller(Role::owner).reach) {
        throw CallFailed{{ErrorKind::forbidden, "a snapshot holds every repository, and your token covers only some",
                          "use the owner's token"}};
    }
    std::ignore = call.body({});
    const DataSnapshot snapshot = or_fail(take_snapshot(call.catalog));
    const std::string name = snapshot.directory.filename().string();
    log_info("snapshot taken", {{"subject", name}, {"by", call.caller().pusher.user}});
    return answer({{"name", name}, {"entries", snapshot.entries}}, 201);
}

}  // namespace

std::vector<Route> server_routes() {
    return {{"POST", "snapshots", make_snapshot}};
}

}  // namespace ft
