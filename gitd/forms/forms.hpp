#pragma once

#include <string>

#include "ft/event.hpp"

/// JSON forms as text, for those who need no JSON library.
namespace ft {

/// An outcome on one line, in ASCII.
[[nodiscard]] std::string outcome_line(const Outcome& outcome, const std::string& trunk);

/// An event as a stream or a webhook carries it.
struct FeedItem {
    std::uint64_t id = 0;
    std::string_view type;
    Time time;
    std::string json;  ///< On one line.
};

[[nodiscard]] FeedItem feed_item(const Event& event);
/// Stands in for the `count` events after `after`, which have expired.
[[nodiscard]] FeedItem missed_item(std::uint64_t after, std::uint64_t count, Time now);
[[nodiscard]] std::string webhook_body(const FeedItem& item, const std::string& repository);

[[nodiscard]] std::string error_body(const Error& error);
[[nodiscard]] unsigned status_of(ErrorKind kind);

}  // namespace ft
