#include <fmt/core.h>

#include "gitd/client/api/resources.hpp"
#include "gitd/client/api/server.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

int branches(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const std::vector<Json> all = server.list(server.in_repository("/branches?limit=1000"));
    if (arguments.json()) {
        say_json(Json::object({{"items", all}}));
        return exit_done;
    }
    for (const Json& branch : all) {
        say(fmt::format(
            "{:7}  {}{}{}", json_text(branch, "tip").substr(0, 7), json_text(branch, "name"),
            json_member(branch, "trunk") == true ? " (trunk)" : "",
            json_has(branch, "certified") ? ", certified at " + json_text(branch, "certified").substr(0, 7) : ""));
    }
    return exit_done;
}

}  // namespace

Subcommand branches_command() {
    return {"branches",
            "List trunk and the protected branches, which take proposals",
            {remote_parameter()},
            "  git ft branches",
            branches};
}

}  // namespace ft::client
