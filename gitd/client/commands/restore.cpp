#include <fmt/core.h>

#include "gitd/client/api/resources.hpp"
#include "gitd/client/api/server.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

int list_removals(const Server& server, bool as_json) {
    const std::vector<Json> removals = server.list(server.in_repository("/removals?limit=1000"));
    if (as_json) {
        say_json(Json::object({{"items", removals}}));
        return exit_done;
    }
    for (const Json& removal : removals) {
        say(fmt::format("{:>5}  {}  {} was at {} until {} {} it", json_text(removal, "id"), json_text(removal, "time"),
                        json_text(removal, "ref"), json_text(removal, "old").substr(0, 7), json_text(removal, "user"),
                        json_has(removal, "new") ? "forced" : "deleted"));
    }
    if (removals.empty()) {
        tell("No ref has been forced or deleted in the last 30 days.");
    }
    return exit_done;
}

int restore(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    if (!arguments.has("ID")) {
        return list_removals(server, arguments.json());
    }
    const std::string id = checked_id(*arguments.value("ID"), "a removal");
    const Json moved = server.call("POST", server.in_repository("/removals/" + id + "/restore"),
                                   Json::object({{"as", arguments.value("--as")}}));
    arguments.json()
        ? say_json(moved)
        : say(fmt::format("{} is at {} again.", json_text(moved, "ref"), json_text(moved, "new").substr(0, 7)));
    return exit_done;
}

}  // namespace

Subcommand restore_command() {
    return {"restore",
            "List what forced pushes and deletions have removed, or bring one back",
            {{"ID", "", "The removal, as the list shows it"},
             {"--as", "REF", "Bring it back under this name, and leave the ref as it is"},
             remote_parameter()},
            R"(  git ft restore
  git ft restore 12
  git ft restore 12 --as refs/heads/rescued

The server keeps removed commits for 30 days. To bring them back takes an admin.)",
            restore};
}

}  // namespace ft::client
