#include "gitd/client/terminal.hpp"

#include <array>
#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

#include "notes/message.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

constexpr std::size_t subject_bytes_max = 100;
constexpr std::chrono::milliseconds progress_interval{500};

void put(std::FILE* stream, std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stream);
}

std::string_view code_of(ErrorKind kind) {
    constexpr std::array<std::string_view, 10> codes{"invalid",   "unauthenticated", "forbidden",   "not-found",
                                                     "conflict",  "too-large",       "unsupported", "busy",
                                                     "uncertain", "internal"};
    return codes.at(static_cast<std::size_t>(kind));
}

}  // namespace

Json null_if_empty(std::string_view text) {
    return text.empty() ? Json() : Json(text);
}

std::string json_line(const Json& value) {
    return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

void say(std::string_view line) {
    put(stdout, printable(line) + '\n');
}

void say_lines(std::string_view text, std::string_view indent) {
    std::ranges::for_each(split(text, '\n'), [&](std::string_view line) { say(fmt::format("{}{}", indent, line)); });
}

void say_json(const Json& value) {
    put(stdout, json_line(value) + '\n');
}

void tell(std::string_view line) {
    put(stderr, printable(without_credentials(line)) + '\n');
}

void warn(std::string_view line) {
    tell(fmt::format("warning: {}", line));
}

Json error_to_json(const Error& error) {
    return Json::object({{"code", code_of(error.kind)},
                         {"message", without_credentials(error.message)},
                         {"hint", without_credentials(error.hint)},
                         {"retryable", error.kind == ErrorKind::busy}});
}

void report_error(const Error& error, bool as_json) {
    if (as_json) {
        say_json(Json::object({{"error", error_to_json(error)}}));
        return;
    }
    tell("error: " + error.message);
    if (!error.hint.empty()) {
        tell("hint: " + error.hint);
    }
}

std::string without_credentials(std::string_view text) {
    std::string cleaned;
    for (std::size_t mark = 0; (mark = text.find("://")) != std::string_view::npos;) {
        const std::string before = ascii_lower(text.substr(0, mark));
        cleaned += text.substr(0, mark + 3);
        text.remove_prefix(mark + 3);
        const std::size_t at = text.substr(0, text.find_first_of("/ \n")).rfind('@');
        if (at != std::string_view::npos && (before.ends_with("http") || before.ends_with("https"))) {
            text.remove_prefix(at + 1);
        }
    }
    return cleaned.append(text);
}

std::string describe(const Oid& id, const Commit& commit) {
    return fmt::format("{} \"{}\"", id.abbreviated(), clip(subject_of(commit.message), subject_bytes_max));
}

Progress::Progress(std::string title, std::size_t total, bool forced)
    : title_(std::move(title)),
      total_(total),
      enabled_(forced || ::isatty(STDERR_FILENO) == 1),
      shown_(forced),
      next_(std::chrono::steady_clock::now() + (forced ? std::chrono::milliseconds{0} : progress_interval)) {}

void Progress::advance(std::size_t count) {
    const std::lock_guard lock(mutex_);
    done_ += count;
    const auto now = std::chrono::steady_clock::now();
    const bool finished = done_ >= total_;
    if (!enabled_ || (finished ? !shown_ : now < next_)) {
        return;
    }
    shown_ = true;
    next_ = now + progress_interval;
    put(stderr, fmt::format("{}: {:3}% ({}/{}){}", title_, finished ? 100 : done_ * 100 / total_, done_, total_,
                            finished ? ", done.\n" : "\r"));
}

}  // namespace ft::client
