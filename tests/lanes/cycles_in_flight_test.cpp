#include <doctest/doctest.h>

#include "tests/lanes/world.hpp"
#include "tests/notes/property.hpp"

namespace ft::test {
namespace {

using Rows = std::map<std::string, std::string>;

class StoredRows final : public State {
public:
    [[nodiscard]] std::optional<std::string> get(std::string_view key) const override {
        const auto found = rows.find(std::string(key));
        return found == rows.end() ? std::nullopt : std::optional(found->second);
    }

    void scan(std::string_view prefix, std::string_view start, const Visitor& visit) const override {
        for (auto row = rows.lower_bound(std::string(prefix).append(start));
             row != rows.end() && row->first.starts_with(prefix) && visit(row->first, row->second); ++row) {
        }
    }

    void apply(const Record& record) {
        for (const Row& row : record.rows) {
            if (row.value) {
                rows[row.key] = *row.value;
            } else {
                rows.erase(row.key);
            }
        }
    }

    Rows rows;
};

std::string any_key() {
    return {*rc::gen::inRange('a', 'c'), *rc::gen::inRange('a', 'h')};
}

Record any_record(const std::string& value) {
    Record record;
    for (int left = *rc::gen::inRange(0, 8); left > 0; --left) {
        record.rows.push_back({any_key(), *rc::gen::inRange(0, 3) == 0 ? std::nullopt : std::optional(value), {}});
    }
    return record;
}

std::vector<std::pair<std::string, std::string>> scanned(const State& state, std::string_view from, std::size_t most) {
    std::vector<std::pair<std::string, std::string>> rows;
    state.scan(from.substr(0, 1), from.substr(1), [&](std::string_view key, std::string_view value) {
        rows.emplace_back(key, value);
        return rows.size() < most;
    });
    return rows;
}

/// Two cycles in flight, where the second's change merges with the first's.
struct TwoCycles {
    TwoCycles() {
        world.draft_cycle();
        second = world.push(second_head, "two");
        world.draft_cycle();
    }

    World world{{{"f", "1\n2\n3\n4\n"}}};
    Oid start = world.tip();
    Oid first_head = world.change({{"f", "one\n2\n3\n4\n"}});
    Oid second_head = world.change({{"f", "1\n2\n3\nfour\n"}});
    Pending first = world.push(first_head, "one");
    Pending second;
};

}  // namespace

TEST_CASE("the writer reads unsynced records as if they were committed") {
    const World world(Files{{"f", ""}});
    for_all(300, [&] {
        StoredRows stored;
        stored.apply(any_record("stored"));
        StoredRows expected = stored;
        const ObjectSet objects;
        UnsyncedRecords unsynced(stored, objects, *world.context().refs);
        for (const std::string value : {"older", "newer"}) {
            const auto record = std::make_shared<const Record>(any_record(value));
            unsynced.add(record);
            expected.apply(*record);
            // The older one may have reached the database before the writer has heard of that.
            if (value == "older" && *rc::gen::arbitrary<bool>()) {
                stored.apply(*record);
            }
        }
        const std::string key = any_key();
        const auto most = *rc::gen::inRange<std::size_t>(1, 9);
        RC_ASSERT(unsynced.get(key) == expected.get(key));
        RC_ASSERT(scanned(unsynced, key, most) == scanned(expected, key, most));
    });
}

TEST_CASE_FIXTURE(TwoCycles, "each cycle in flight is answered only when its own record is durable") {
    CHECK(world.tip() == start);
    CHECK_FALSE(first->has_value());
    world.commit_cycle();
    CHECK(first->value().landed());
    CHECK_FALSE(second->has_value());
    world.commit_cycle();
    CHECK(second->value().landed());
    CHECK(world.files_of(world.tip()) == Files{{"f", "one\n2\n3\nfour\n"}});
    CHECK(world.lineage().size() == 2);
}

TEST_CASE_FIXTURE(TwoCycles, "nothing lands on a cycle that was lost") {
    world.disk = World::Disk::refuses;
    world.commit_cycle();
    CHECK(world.cycles_in_flight() == 0);
    CHECK(world.tip() == start);
    CHECK(first->value().refusal.value().code == Code::busy);
    CHECK(second->value().refusal.value().code == Code::busy);
    CHECK(world.land(second_head, "two").landed());
    CHECK(world.files_of(world.tip()) == Files{{"f", "1\n2\n3\nfour\n"}});
    CHECK(world.lineage().size() == 1);
}

TEST_CASE_FIXTURE(TwoCycles, "a cycle that fails takes nothing from the one before it") {
    world.commit_cycle();
    world.disk = World::Disk::fails_and_loses;
    world.commit_cycle();
    CHECK(first->value().landed());
    CHECK(second->value().status == Status::queued);
    CHECK(world.files_of(world.tip()) == Files{{"f", "one\n2\n3\n4\n"}});
}

TEST_CASE("a verdict that rests on a lost cycle is never given") {
    World world{{{"count", "0\n"}}};
    const Oid head = world.change({{"count", "1\n"}});
    const Oid rival = world.change({{"count", "2\n"}});
    world.push(head, "one");
    world.draft_cycle();
    const Pending repeat = world.push(head, "one");
    const Pending collision = world.push(rival, "two");
    world.draft_cycle();
    world.disk = World::Disk::refuses;
    world.commit_cycle();
    CHECK(repeat->value().refusal.value().code == Code::busy);
    CHECK(collision->value().refusal.value().code == Code::busy);
    CHECK(world.land(rival, "two").landed());
}

}  // namespace ft::test
