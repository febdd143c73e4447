#include "gitd/client/api/resources.hpp"
#include "gitd/client/api/server.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"

namespace ft::client {
namespace {

int revert(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const Oid landing = clone.require_commit(arguments.value("COMMIT").value());
    const Json outcome = server.call("POST", server.in_repository("/landings/" + landing.hex() + "/revert"),
                                     Json::object({{"reason", arguments.value("--reason")}}), gate_patience);
    return say_outcome(outcome, "Proposed to revert " + landing.abbreviated(), arguments.json());
}

}  // namespace

Subcommand revert_command() {
    return {"revert",
            "Undo a landing, keep what came after it, and reopen its intent",
            {{"COMMIT", "", "The landing, as it is on its branch", Parameter::Count::required},
             {"--reason", "TEXT", "What was wrong with it", Parameter::Count::required},
             remote_parameter()},
            R"(  git ft revert 3f9a1c2 --reason 'It breaks the login page'

The server makes the commit and lands it, even during a pause. The exit code is 1 if later work is in the way.)",
            revert};
}

}  // namespace ft::client
