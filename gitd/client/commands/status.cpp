#include <fmt/core.h>

#include "gitd/client/api/conversation.hpp"
#include "gitd/client/api/resources.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

/// The intents that the caller's token holds, and the worktree's even if it has lost the lease.
std::vector<Json> own_intents(const Server& server, const Json& me, const TakenIntent& taken) {
    std::vector<Json> own;
    if (!me.is_null()) {
        own = server.list(server.in_repository("/intents?state=taken"));
        std::erase_if(
            own, [&](const Json& intent) { return json_text(intent, "lease", "pusher") != json_text(me, "tokenId"); });
    }
    const auto id = taken.id();
    if (!id || std::ranges::any_of(own, [&](const Json& intent) { return json_text(intent, "id") == id; })) {
        return own;
    }
    const auto intent = server.try_call("GET", server.in_repository("/intents/" + *id));
    if (intent && has_ended(*intent)) {
        taken.forget(*id);
    } else if (intent) {
        warn(fmt::format("this worktree took intent {0}, but your token no longer holds it: git ft take {0}", *id));
        own.push_back(*intent);
    }
    return own;
}

void show_upstream(const Json& upstream) {
    say(fmt::format("  upstream   {}{}", json_text(upstream, "url"),
                    json_has(upstream, "problem") ? ": " + json_text(upstream, "problem", "message") : ""));
    if (json_has(upstream, "pullRequest")) {
        say("  pull       " + json_text(upstream, "pullRequest", "url"));
    }
    if (const std::string awaited = join_items(json_member(upstream, "awaitedIntents")); !awaited.empty()) {
        say("  waits for  intent " + awaited);
    }
    std::vector<Json> problems = json_items(upstream, "clashes");
    for (const char* kind : {"mirrorProblem", "pullProblem", "checksProblem"}) {
        problems.insert(problems.end(), json_has(upstream, kind) ? 1 : 0, json_member(upstream, kind));
    }
    for (const Json& problem : problems) {
        say(fmt::format("  problem    {}; {}", json_text(problem, "message"), json_text(problem, "hint")));
    }
}

void show(const Server& server, const Json& status, const Json& me, const std::string& branch) {
    const std::string tip = json_text(status, "trunk");
    say(fmt::format(
        "{}, {}", server.repository(),
        !me.is_null() ? fmt::format("as {} ({})", json_text(me, "user"), json_text(me, "role")) : "with no token"));
    say(fmt::format("  {:<10} {}, {} landed", branch, tip.empty() ? "empty" : tip.substr(0, 7),
                    json_text(status, "landings")));
    say_certification(status);
    if (const Json& upstream = json_member(status, "upstream"); !upstream.is_null()) {
        show_upstream(upstream);
    }
    if (const Json& halted = json_member(status, "halted"); !halted.is_null()) {
        say("  halted     " + json_text(halted, "reason"));
    }
    if (const Json& paused = json_member(status, "paused"); !paused.is_null()) {
        say(fmt::format("  paused     by {} since {}. {}", json_text(paused, "by"), json_text(paused, "since"),
                        json_text(paused, "reason")));
    }
    say(fmt::format("  proposals  {} queued, {} held", json_text(status, "queued"), json_text(status, "held")));
    const Json& counts = json_member(status, "intents");
    say(fmt::format("  intents    {} open, {} taken, {} blocked, {} escalated", json_text(counts, "open"),
                    json_text(counts, "taken"), json_text(counts, "blocked"), json_text(counts, "escalated")));
}

int status(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    Json state = server.call("GET", server.in_repository("/status" + branch_query(arguments)));
    const Json me = server.has_token() ? server.call("GET", "/api/v1/me") : Json{};
    const TakenIntent taken(clone);
    const std::vector<Json> own = own_intents(server, me, taken);
    const std::vector<Json> inbox = server.has_token() ? take_inbox(server) : std::vector<Json>{};
    if (arguments.json()) {
        state.update(Json::object({{"repository", server.repository()},
                                   {"user", json_member(me, "user")},
                                   {"worktreeIntent", taken.id()},
                                   {"ownIntents", own},
                                   {"inbox", inbox}}));
        say_json(state);
    } else {
        show(server, state, me, arguments.value("--branch").value_or("trunk"));
        std::ranges::for_each(own, say_intent);
        std::ranges::for_each(inbox, say_inbox_item);
    }
    return exit_done;
}

}  // namespace

Subcommand status_command() {
    return {"status",
            "Show trunk, the queue, the intents, what you have taken, and your inbox",
            {branch_parameter(), remote_parameter()},
            R"(  git ft status           also renews your lease, as any call does
  git ft status --json)",
            status};
}

}  // namespace ft::client
