#include "lanes/ledger/feed.hpp"

#include <algorithm>

#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// Long enough for a listener that was down over a weekend to catch up.
constexpr std::chrono::days event_lifetime{7};
constexpr std::size_t event_paths_max = 20;
constexpr std::size_t event_text_bytes_max = 300;
// A row is decoded whole, and a mirror push moves thousands of refs.
constexpr std::size_t row_events_max = 1'000;

}  // namespace

Event numbered(Event event, Head& head, Time time) {
    event.id = ++head.events;
    event.time = time;
    event.paths.resize(std::min(event.paths.size(), event_paths_max));
    std::ranges::transform(event.paths, event.paths.begin(), mask_path);
    event.text = mask_secrets(event.text);
    if (event.text.size() > event_text_bytes_max) {
        event.text = clip(event.text, event_text_bytes_max);
    }
    return event;
}

void put_events(Ledger& ledger, std::span<const Event> events) {
    while (!events.empty()) {
        const auto row = events.first(std::min(events.size(), row_events_max));
        codec::Encoder encoder;
        encoder.put(row.size());
        std::ranges::for_each(row, [&](const Event& event) { encoder.put(event); });
        // Keyed by its last event, the row that holds any event is the first at or after that event's number.
        ledger.draft({static_cast<char>(Table::events) + codec::sortable(row.back().id), encoder.take(),
                      row.back().time + event_lifetime});
        events = events.subspan(row.size());
    }
}

void scan_events(const Ledger& ledger, std::uint64_t after, const std::function<bool(const Event&)>& visit) {
    if (after >= ledger.head.events) {
        return;
    }
    ledger.scan(Table::events, codec::sortable(after + 1), [&](std::string_view /*key*/, std::string_view value) {
        return std::ranges::all_of(codec::decode<std::vector<Event>>(value), [&](const Event& event) {
            return event.id <= after || (event.id <= ledger.head.events && visit(event));
        });
    });
}

}  // namespace ft
