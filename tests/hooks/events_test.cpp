#include <map>

#include <doctest/doctest.h>

#include "hooks/events/feed_page.hpp"
#include "hooks/events/networks.hpp"
#include "lanes/ledger/feed.hpp"

namespace ft {
namespace {

/// A feed that has had `count` events, of which only `kept` have not expired.
class Feed final : public State {
public:
    Feed(std::uint64_t count, std::initializer_list<std::uint64_t> kept) : ledger(*this, Head{.events = count}) {
        for (const std::uint64_t id : kept) {
            put_events(ledger, std::array{Event{.id = id}});
        }
        for (const Row& row : ledger.take_rows()) {
            rows_[row.key] = *row.value;
        }
    }

    [[nodiscard]] std::optional<std::string> get(std::string_view /*key*/) const override { return {}; }
    void scan(std::string_view prefix, std::string_view start, const Visitor& visit) const override {
        for (auto row = rows_.lower_bound(std::string(prefix).append(start));
             row != rows_.end() && visit(row->first, row->second); ++row) {
        }
    }

    /// What was missed, how many were given, and where the page ends.
    [[nodiscard]] std::array<std::uint64_t, 3> page(std::uint64_t after) const {
        const FeedPage read = read_feed(ledger, after, 10);
        return {read.missed, read.events.size(), read.end};
    }

    Ledger ledger;

private:
    std::map<std::string, std::string> rows_;
};

TEST_CASE("every expired event is counted as missed, once") {
    using Page = std::array<std::uint64_t, 3>;
    const Feed feed(9, {4, 5, 7});
    CHECK(feed.page(1) == Page{2, 2, 5});
    CHECK(feed.page(3) == Page{0, 2, 5});
    CHECK(feed.page(5) == Page{1, 1, 7});
    CHECK(feed.page(7) == Page{2, 0, 9});
    CHECK(feed.page(9) == Page{0, 0, 9});
}

TEST_CASE("an address is allowed if it is public or has been opened") {
    const Networks opened = Networks::parse("10.1.0.0/17, fd00::1").value();
    for (const char* address : {"203.0.113.7", "172.32.0.1", "2001:db8::1", "10.1.127.255", "fd00::1"}) {
        CHECK_MESSAGE(opened.allow(parse_ip(address).value()), std::string(address));
    }
    for (const char* address : {"0.0.0.0", "127.0.0.1", "10.1.128.0", "172.31.0.1", "192.168.0.1", "169.254.1.1",
                                "100.64.0.1", "::", "::1", "::ffff:127.0.0.1", "fe80::1", "fd00::2", "2002:7f00:1::"}) {
        CHECK_FALSE_MESSAGE(opened.allow(parse_ip(address).value()), std::string(address));
    }
    for (const char* list : {"host", "10", "10.0.0.0/", "10.0.0.0/33", "::/129", "10.0.0.1,,::1"}) {
        CHECK_FALSE_MESSAGE(Networks::parse(list).has_value(), std::string(list));
    }
}

}  // namespace
}  // namespace ft
