#include "gitd/os/watched_run.hpp"

#include <fmt/core.h>

namespace ft {
namespace {

constexpr std::size_t kept_text_bytes_max = std::size_t{4} << 20;

void keep_end(std::string& text, std::string_view piece, std::size_t slack) {
    text += piece;
    if (text.size() > kept_text_bytes_max + slack) {
        text.erase(0, text.size() - kept_text_bytes_max);
    }
}

}  // namespace

std::string WatchedRun::summary(std::chrono::seconds timeout) const {
    constexpr int signal_base = 128;
    return ending == Ending::timed_out   ? fmt::format("timed out after {} s", timeout.count())
           : ending == Ending::abandoned ? "was stopped"
           : exit_code > signal_base     ? fmt::format("was ended by signal {}", exit_code - signal_base)
                                         : fmt::format("exited with code {}", exit_code);
}

WatchedRun run_watched(Command command, std::string_view input, std::chrono::seconds timeout,
                       const std::function<bool()>& abandon) {
    command.own_session = true;
    command.silence = std::chrono::milliseconds(100);
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    WatchedRun watched;
    const auto log = [&](std::string_view piece) {
        keep_end(watched.log, piece, kept_text_bytes_max);
        watched.ending = abandon()                                     ? WatchedRun::Ending::abandoned
                         : std::chrono::steady_clock::now() > deadline ? WatchedRun::Ending::timed_out
                                                                       : WatchedRun::Ending::exited;
        return watched.ending == WatchedRun::Ending::exited;
    };
    const auto output = [&](std::string_view piece) {
        keep_end(watched.output, piece, kept_text_bytes_max);
        return log(piece);
    };
    watched.exit_code = Child(command).communicate(input, output, log);
    keep_end(watched.output, {}, 0);
    keep_end(watched.log, {}, 0);
    return watched;
}

}  // namespace ft
