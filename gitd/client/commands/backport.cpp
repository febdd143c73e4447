#include <fmt/core.h>

#include "gitd/client/api/resources.hpp"
#include "gitd/client/api/server.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"

namespace ft::client {
namespace {

int backport(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const Oid source = clone.require_commit(arguments.value("COMMIT").value());
    const std::string branch = arguments.value("BRANCH").value();
    const Json body = Json::object({{"branch", branch},
                                    {"intent", arguments.value("--intent")},
                                    {"why", arguments.value("--why")},
                                    {"reland", arguments.has("--reland")}});
    const Json outcome =
        server.call("POST", server.in_repository("/landings/" + source.hex() + "/backport"), body, gate_patience);
    return say_outcome(outcome, fmt::format("Proposed {} for {}", source.abbreviated(), branch), arguments.json());
}

}  // namespace

Subcommand backport_command() {
    return {"backport",
            "Repeat a landing on another branch",
            {{"COMMIT", "", "The commit, as it is on trunk or a protected branch", Parameter::Count::required},
             {"BRANCH", "", "A protected branch, or trunk", Parameter::Count::required},
             {"--why", "TEXT", "The reason, for the note (default: the commit's own)"},
             {"--intent", "ID", "The intent that this fulfils"},
             {"--reland", "", "Land it although that branch has had it before"},
             remote_parameter()},
            R"(  git ft backport 3f9a1c2 release/1.2

The server merges the commit into the branch and proposes it there, with what it read. The new commit's note names the
source. The exit code is 1 if the branch differs too much; the hint then says how to make it by hand.)",
            backport};
}

}  // namespace ft::client
