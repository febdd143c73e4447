#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "ft/error.hpp"
#include "notes/git/commit.hpp"
#include "notes/json.hpp"
#include "notes/text/counted.hpp"

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
};

template <>
struct nlohmann::adl_serializer<ft::Oid> {
    static void to_json(json& out, const ft::Oid& id) { out = id ? json(id.hex()) : json(); }
};

/// All output goes through here, so that no text from a commit, a note or a server can steer the terminal.
namespace ft::client {

using Json = nlohmann::json;

/// The array of `convert(item)` for each item.
[[nodiscard]] Json json_array(const auto& items, const auto& convert) {
    Json list = Json::array();
    std::ranges::transform(items, std::back_inserter(list), convert);
    return list;
}

[[nodiscard]] Json null_if_empty(std::string_view text);

/// One line of ASCII, which is safe on any terminal.
[[nodiscard]] std::string json_line(const Json& value);

/// One line of the answer, on standard output.
void say(std::string_view line);
void say_lines(std::string_view text, std::string_view indent = {});
void say_json(const Json& value);

/// One line beside the answer, on standard error. It may quote git, so credentials in URLs are taken out.
void tell(std::string_view line);
void warn(std::string_view line);

/// `{"code", "message", "hint", "retryable"}`.
[[nodiscard]] Json error_to_json(const Error& error);
void report_error(const Error& error, bool as_json);

/// `text` without the user name and password of any HTTP URL in it.
[[nodiscard]] std::string without_credentials(std::string_view text);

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
