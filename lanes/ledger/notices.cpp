#include "lanes/ledger/notices.hpp"

#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::chrono::days notice_lifetime{30};
constexpr std::size_t notice_bytes_max = 2'000;
constexpr std::size_t unread_notices_max = 100;

/// Alone, it is the key of how far the box has been read.
std::string box_of(const Pusher& reader, bool is_agent) {
    return (is_agent ? 't' + reader.id : 'u' + reader.user) + '\0';
}

std::string box_of(const Pusher& reader) {
    return box_of(reader, reader.role < Role::member);
}

}  // namespace

void notify(Ledger& ledger, const Pusher& to, Notice notice) {
    if (to.id.empty()) {
        return;
    }
    notice.id = ++ledger.head.notices;
    notice.text = clip(notice.text, notice_bytes_max);
    for (const std::string& box : {box_of(to), box_of(to, false)}) {
        ledger.put(Table::notices, box + codec::sortable(notice.id), notice, notice.time + notice_lifetime);
    }
}

std::vector<Notice> unread_notices(const Ledger& ledger, const Pusher& reader) {
    const std::string box = box_of(reader);
    std::vector<Notice> notices;
    ledger.scan(Table::notices, box + codec::sortable(ledger.get_or_default<std::uint64_t>(Table::notices, box) + 1),
                [&](std::string_view key, std::string_view value) {
                    if (key.starts_with(box)) {
                        notices.push_back(codec::decode<Notice>(value));
                    }
                    return key.starts_with(box) && notices.size() < unread_notices_max;
                });
    return notices;
}

void mark_notices_read(Ledger& ledger, const Pusher& reader, std::uint64_t up_to, Time now) {
    const std::string box = box_of(reader);
    const std::uint64_t read =
        std::max(ledger.get_or_default<std::uint64_t>(Table::notices, box), std::min(up_to, ledger.head.notices));
    ledger.put(Table::notices, box, read, now + notice_lifetime);
}

}  // namespace ft
