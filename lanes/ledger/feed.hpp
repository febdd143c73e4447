#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ft/event.hpp"
#include "lanes/ledger/ledger.hpp"

namespace ft {

/// Numbers `event`, and cuts it down to the size that the feed allows.
[[nodiscard]] Event numbered(Event event, Head& head, Time time);

/// Drafts the rows that hold one record's events. They are kept for a week.
void put_events(Ledger& ledger, std::span<const Event> events);

/// Visits the events after the one numbered `after`, in order and up to the ledger's head, until `visit` returns false.
void scan_events(const Ledger& ledger, std::uint64_t after, const std::function<bool(const Event&)>& visit);

}  // namespace ft
