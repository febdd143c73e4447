#include <atomic>
#include <csignal>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "gitd/app/serve.hpp"
#include "gitd/cli/commands.hpp"
#include "gitd/cli/terminal.hpp"
#include "gitd/demo/demo_script.hpp"
#include "notes/keys.hpp"

namespace ft::cli {
namespace {

// About ten minutes. The server goes on after them.
constexpr std::size_t rounds_max = 240;
constexpr std::chrono::milliseconds step_pause{1'200};
constexpr std::chrono::milliseconds poll_pause{20};

constexpr std::string_view welcome = R"text(
FastTrunk is serving a demo repository, on which three scripted agents are at work. Watch them, as an admin:

  {url}/demo#token={admin}

To land a change yourself, paste this into another terminal:

    git clone -c 'remote.origin.fetch=+refs/notes/firetrident*:refs/notes/firetrident*' \
        -c 'notes.displayRef=refs/notes/firetrident*' \
        -c gpg.ssh.allowedSignersFile={signers} \
        -c user.name=agent-1 -c user.email=agent-1@localhost \
        http://agent-1:{agent}@{address}/demo.git "$(mktemp -d)" && cd "$_"
    echo "- Try FastTrunk" >> CHANGES && git commit -am "Try FastTrunk"
    git push origin HEAD:refs/for/main

A change that relied on the old CHANGES now comes back as a stale read:

    git switch -c stale HEAD~ && wc -l CHANGES > summary.txt && git add . && git commit -m "Count the changes"
    git push -o read=CHANGES origin HEAD:refs/for/main

See a landing's note, and check its signature:

    git fetch && git log --notes -1 origin/main && git verify-commit origin/main

Ctrl-C stops the server{fate}.)text";

/// Thrown into the script when the server has stopped.
struct Ended {};

void pause_for(std::chrono::milliseconds time, const std::stop_token& stop) {
    for (; time.count() > 0; time -= poll_pause) {
        if (stop.stop_requested()) {
            throw Ended{};
        }
        std::this_thread::sleep_for(poll_pause);
    }
}

std::string shell_quoted(const std::string& text) {
    std::string quoted = "'";
    std::ranges::for_each(text, [&](char letter) { quoted += letter == '\'' ? R"('\'')" : std::string(1, letter); });
    return quoted + '\'';
}

void greet(const DemoScript& script, const std::string& url, const fs::path& scratch, bool is_kept) {
    const fs::path signers = scratch / "allowed_signers";
    const Json keys = AdminClient(LocalServer{url, script.admin_token()}).call("GET", {"keys"});
    replace_file(signers, encode_allowed_signers(or_give_up(parse_keys(Json{{"keys", keys.at("items")}}.dump()))));
    const std::string text = fmt::format(
        welcome, fmt::arg("url", url), fmt::arg("address", url.substr(url.find("//") + 2)),
        fmt::arg("admin", script.admin_token()), fmt::arg("agent", script.agent_token()),
        fmt::arg("signers", shell_quoted(signers)), fmt::arg("fate", is_kept ? "" : ", and deletes the demo"));
    std::ranges::for_each(split(text, '\n'), say);
    std::fflush(stdout);
}

void say_preview(const std::string& link) {
    say("");
    say("Two agents have added imports on one line, and both landed: see the latest landings.");
    say("The shop itself now runs in a sandbox. The held change's page has such a preview too.");
    say("  " + link);
    std::fflush(stdout);
}

/// A step that fails, as one may once a visitor joins in, is left out.
void attempt(const std::function<void()>& step, const std::stop_token& stop) {
    try {
        step();
    } catch (const std::exception& failure) {
        // Ctrl-C reaches git before the server has stopped.
        pause_for(step_pause * 5, stop);
        tell(fmt::format("A scripted agent left out a step: {}", failure.what()));
    }
}

/// Returns false if the demo could not be set up.
bool run_script(const fs::path& data, const fs::path& scratch, bool is_kept, const std::stop_token& stop) try {
    while (!fs::exists(data / "endpoints.json")) {
        pause_for(poll_pause, stop);
    }
    const std::string url = Json::parse(read_file(data / "endpoints.json").value()).at("http");
    DemoScript script(url, std::string(trim(read_file(data / "owner.token").value())), scratch / "clones",
                      [&] { pause_for(step_pause, stop); });
    greet(script, url, scratch, is_kept);
    attempt([&] { script.open(); }, stop);
    attempt([&] { say_preview(script.start_preview()); }, stop);
    for (std::size_t round = 1; round <= rounds_max; ++round) {
        attempt([&] { script.run_round(round); }, stop);
    }
    say("The scripted agents have finished. The server goes on until Ctrl-C.");
    return true;
} catch (const Ended&) {
    return true;
} catch (const std::exception& failure) {
    tell(fmt::format("error: the demo could not be set up: {}", failure.what()));
    return false;
}

int run_demo(const Arguments& arguments) {
    const ScratchDirectory scratch(fs::temp_directory_path());
    const bool is_kept = arguments.has("--data");
    ServerConfig config{.data = is_kept ? data_directory(arguments) : scratch.path() / "data",
                        .ssh = {"127.0.0.1", 0},
                        .log_level = LogLevel::warning};
    if (fs::exists(config.data) && !fs::is_empty(config.data)) {
        give_up(ErrorKind::conflict, fmt::format("{} is not empty, and the demo starts afresh", config.data.string()),
                "name a new directory, or leave --data out; gitd serve --data DIR serves an earlier demo");
    }
    for (const std::string option : {"--http", "--ssh"}) {
        if (const auto value = arguments.value(option)) {
            or_give_up(set_setting(config, option.substr(2), *value, {}));
        }
    }
    // Signals are blocked before the thread starts, or one could go to that thread and end the process at once.
    take_over_signals();
    std::atomic<bool> failed{false};
    const std::jthread script_thread([&](const std::stop_token& stop) {
        if (!run_script(config.data, scratch.path(), is_kept, stop)) {
            failed = true;
            kill(getpid(), SIGTERM);
        }
    });
    or_give_up(serve(config));
    return failed ? exit_unable : exit_done;
}

}  // namespace

Subcommand demo_command() {
    return {"demo",
            "Serve a made-up repository, with scripted agents at work on it",
            {{"--http", "HOST:PORT", "Where to serve HTTP; default 127.0.0.1:8417. Port 0 picks a free one"},
             {"--ssh", "HOST:PORT", "Where to serve SSH; default a free port on 127.0.0.1"}},
            "  gitd demo\n  gitd demo --http 127.0.0.1:0\n\n"
            "It never uses the default data directory. Unless --data names a new one, all is deleted at the end.",
            run_demo,
            {},
            /*takes_json=*/false};
}

}  // namespace ft::cli
