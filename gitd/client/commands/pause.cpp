#include "gitd/client/commands/commands.hpp"
#include "gitd/client/failure.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/client/work/server.hpp"

namespace ft::client {
namespace {

int call(const Arguments& arguments, std::string_view path, const Json& body, std::string_view done) {
    const Clone clone;
    const Server server(clone, arguments);
    const JsonView answer = server.call("POST", server.in_repository(path), body);
    arguments.json() ? say_json(answer.json()) : say(done);
    return exit_done;
}

}  // namespace

Subcommand pause_command() {
    return {"pause",
            "Stop landing, and let proposals queue",
            {{"--reason", "TEXT", "What those who wait are told"}, remote_parameter()},
            "  git ft pause --reason 'Looking into the outage'",
            [](const Arguments& arguments) {
                return call(
                    arguments, "/pause", Json::object({{"reason", arguments.value("--reason")}}),
                    "Landing is paused. Reverts and learned rules still land; the rest waits for git ft resume.");
            }};
}

Subcommand resume_command() {
    return {"resume",
            "Go on landing after a pause",
            {remote_parameter()},
            "  git ft resume",
            [](const Arguments& arguments) { return call(arguments, "/resume", {}, "Landing goes on."); }};
}

}  // namespace ft::client
