#include <atomic>
#include <thread>

#include "gitd/client/api/server.hpp"
#include "gitd/client/capture/follower.hpp"
#include "gitd/client/capture/follower_signs.hpp"
#include "gitd/client/capture/work_reads.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/command_line/failure.hpp"
#include "gitd/os/sleep.hpp"

namespace ft::client {
namespace {

// Fetches renew leases, so a follower must not long outlive its agent.
constexpr std::chrono::minutes hook_silence_max{3};
constexpr std::chrono::milliseconds look_every{50};
// Without the event feed, as over SSH, trunk is fetched this often.
constexpr std::chrono::seconds poll_every{5};
// A pause of this many times a fetch's length keeps many followers from loading a busy server.
constexpr int fetch_pause_factor = 10;

/// Sets `has_moved` whenever a ref may have moved on the server, until `stop`.
void listen_for_moves(const std::stop_token& stop, const std::optional<Server>& server, std::atomic<bool>& has_moved) {
    for (std::string pending; !stop.stop_requested(); pending.clear()) {
        const auto take = [&](std::string_view piece) {
            pending += piece;
            for (std::size_t end = 0; (end = pending.find("\n\n")) != std::string::npos; pending.erase(0, end + 2)) {
                const std::string_view message(pending.data(), end);
                // The first message has only an id, and says that nothing will be missed from now on.
                if (message.contains("\"ref\":") || (message.starts_with("id:") && !message.contains("data:"))) {
                    has_moved = true;
                }
            }
            return true;
        };
        if (server) {
            std::ignore = server->send({.url = server->in_repository("/events"),
                                        .headers = {"Accept: text/event-stream"},
                                        .idle_timeout = hook_silence_max,
                                        .on_body = take},
                                       stop);
        }
        has_moved = true;
        sleep_unless_stopped(poll_every, stop);
    }
}

std::optional<Server> server_with_feed(const Clone& clone, const Arguments& arguments) {
    try {
        return Server(clone, arguments);
    } catch (const Failure&) {
        return std::nullopt;
    }
}

Remote followed_branch(const Clone& clone, const Arguments& arguments) {
    return with_target(clone, arguments, guess_remote(clone, arguments));
}

void follow_while_called(const Clone& clone, const Arguments& arguments, const FollowerSigns& signs) {
    using Clock = std::chrono::steady_clock;
    const Remote remote = followed_branch(clone, arguments);
    Follower follower(clone, remote);
    const std::optional<Server> server = server_with_feed(clone, arguments);
    std::atomic<bool> has_moved{false};
    const std::jthread listener([&](const std::stop_token& stop) { listen_for_moves(stop, server, has_moved); });
    std::optional<fs::file_time_type> prepared_for;
    for (auto next_fetch = Clock::now();; std::this_thread::sleep_for(look_every)) {
        const auto called = signs.last_call();
        if (!called || fs::file_time_type::clock::now() - *called > hook_silence_max) {
            return;
        }
        const auto started = Clock::now();
        const bool fetches = started >= next_fetch && has_moved.exchange(false);
        if (fetches) {
            follower.fetch();
            next_fetch = started + (Clock::now() - started) * fetch_pause_factor;
        }
        if (fetches || called != prepared_for) {
            // The work has moved to another branch, and the hook will start a follower for that.
            if (followed_branch(Clone(), arguments).target() != remote.target()) {
                return;
            }
            prepared_for = called;
            follower.prepare_notices();
        }
    }
}

int follow(const Arguments& arguments) {
    const Clone clone;
    if (!fs::exists(clone.own_directory())) {
        give_up(ErrorKind::not_found, "this clone is not set up", "run git ft setup --agent NAME");
    }
    if (arguments.has("--once")) {
        Follower follower(clone, followed_branch(clone, arguments));
        follower.fetch();
        const std::size_t count = follower.prepare_notices();
        arguments.json() ? say_json(Json::object({{"notices", count}})) : say(counted(count, "notice") + " waiting");
        return exit_done;
    }
    const FollowerSigns signs(clone.git_directory());
    const bool is_wanted = !clone.try_git({"config", "--type=bool", "ft.follow"}).output.starts_with("false");
    if (const Descriptor lock = is_wanted ? signs.try_lock() : Descriptor{}) {
        follow_while_called(clone, arguments, signs);
    }
    return exit_done;
}

}  // namespace

Subcommand follow_command() {
    return {"follow",
            "Watch trunk for changes to what the agent has read; the hook starts this",
            {{"--once", "", "Fetch, prepare the notices for the hook's next calls, and exit"},
             branch_parameter(),
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft follow --once

It ends three minutes after the hook's last call. git config ft.follow false keeps it from running.)",
            follow};
}

}  // namespace ft::client
