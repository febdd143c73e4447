#include "gitd/client/api/resources.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/terminal.hpp"

namespace ft::client {
namespace {

int open_preview(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const auto proposal = arguments.value("PROPOSAL");
    const Json preview =
        server.call("POST", server.in_repository("/previews"),
                    Json::object({{"proposal", proposal ? Json(checked_id(*proposal, "a proposal")) : Json()}}));
    if (arguments.json()) {
        say_json(preview);
        return exit_done;
    }
    tell("This link shows " + json_text(preview, "commit").substr(0, 7) +
         " to one browser, if it is opened within ten minutes:");
    say(json_text(preview, "url"));
    return exit_done;
}

}  // namespace

Subcommand preview_command() {
    return {"preview",
            "Start the app of trunk or of a proposal, and print a link to it",
            {{"PROPOSAL", "", "A held change or a candidate; default trunk's certified commit"}, remote_parameter()},
            "  git ft preview\n  git ft preview 12",
            open_preview};
}

}  // namespace ft::client
