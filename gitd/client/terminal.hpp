#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

#include "ft/error.hpp"
#include "gitd/client/json.hpp"
#include "notes/git/commit.hpp"

/// All output goes through here, so that no text from a commit, a note or a server can steer the terminal.
namespace ft::client {

/// One line of the answer, on standard output.
void say(std::string_view line);
void say_json(const Json& value);

/// One line beside the answer, on standard error. It may quote git, so credentials in URLs are taken out.
void tell(std::string_view line);
void warn(std::string_view line);

/// `{"code", "message", "hint", "retryable"}`.
[[nodiscard]] Json error_to_json(const Error& error);
void report_error(const Error& error, bool as_json);

/// `text` without the user name and password of any HTTP URL in it.
[[nodiscard]] std::string without_credentials(std::string_view text);

/// `1 landing`, `2 landings`.
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

/// A commit as people name it: its short id and its subject.
[[nodiscard]] std::string describe(const Oid& id, const Commit& commit);

/// A count on standard error that overwrites itself. Safe to call from any thread.
class Progress {
public:
    /// Unless `forced`, it shows only on a terminal, and only once the work has taken a noticeable time.
    Progress(std::string title, std::size_t total, bool forced);

    void advance(std::size_t count);

private:
    std::mutex mutex_;
    std::string title_;
    std::size_t total_;
    std::size_t done_ = 0;
    bool enabled_;
    bool shown_;
    std::chrono::steady_clock::time_point next_;
};

}  // namespace ft::client
