#pragma once

#include <cstdint>
#include <vector>

#include "ft/event.hpp"
#include "lanes/ledger/ledger.hpp"

namespace ft {

/// What follows one place in the feed, with no gap that is not counted.
struct FeedPage {
    std::uint64_t missed = 0;  ///< How many events have expired between that place and the first of `events`.
    std::vector<Event> events;
    std::uint64_t end = 0;  ///< The place to go on from.
};

/// At most `size` events, which is at least 1, from the one after `after`.
[[nodiscard]] FeedPage read_feed(const Ledger& ledger, std::uint64_t after, std::size_t size);

}  // namespace ft
