#include <random>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/lanes/world.hpp"

namespace ft::test {
namespace {

using namespace std::chrono_literals;

struct Race {
    Race() { world.rules.turns = true; }

    /// Adds 1 to `file` as trunk has it now.
    Oid increment(const std::string& file = "hot") {
        const int count = std::stoi(world.files_of(world.tip()).at(file).value());
        return world.change({{file, fmt::format("{}\n", count + 1)}}, world.tip());
    }

    /// Copies the hot file, and writes only a file of its own.
    Oid copy(const std::string& to) {
        return world.change({{to, world.files_of(world.tip()).at("hot")}}, world.tip(), "Copy\n\nFT-Read: hot");
    }

    Pending push(const Oid& head, const std::string& pusher) {
        Pending pending = world.push(head, pusher);
        world.settle();
        return pending;
    }

    /// `work` is overtaken by a quick agent, and then pushed.
    Outcome overtaken(const Oid& work, const std::string& pusher) {
        REQUIRE(world.land(increment(), "quick").landed());
        return world.land(work, pusher);
    }

    /// Its last attempt takes `attempt`, of which making two commits takes 2 s.
    std::uint32_t earn_turn(const std::string& pusher, std::chrono::seconds attempt) {
        REQUIRE(overtaken(increment(), pusher).refusal.value().turn_seconds == 0);
        world.time += attempt - 2s;
        return overtaken(increment(), pusher).refusal.value().turn_seconds;
    }

    void pass(std::chrono::seconds time) {
        world.time += time;
        world.settle();
    }

    World world{{{"hot", "0\n"}, {"calm", "0\n"}}};
};

std::uint32_t turn_of(const Pending& pending) {
    return pending->value().refusal.value().turn_seconds;
}

}  // namespace

TEST_CASE_FIXTURE(Race, "work that is overtaken twice gets a turn, and other writers of its path wait for it") {
    CHECK(earn_turn("slow", 40s) == 80);
    const Pending quick = push(increment(), "quick");
    CHECK_FALSE(quick->has_value());
    CHECK(world.land(increment("calm"), "other").landed());
    CHECK(world.land(copy("copy"), "reader").landed());
    CHECK(world.land(increment(), "slow").landed());
    CHECK(quick->value().refusal.value().code == Code::same_edit);
}

TEST_CASE_FIXTURE(Race, "a turn is long enough for a model, however quick the last attempt was") {
    CHECK(earn_turn("slow", 2s) == 60);
}

TEST_CASE_FIXTURE(Race, "a turn ends at twice the last attempt, up to the cap, and outlasts a restart") {
    CHECK(earn_turn("slow", 100s) == 120);
    world.restart();
    const Pending quick = push(increment(), "quick");
    pass(118s);
    CHECK_FALSE(quick->has_value());
    pass(1s);
    CHECK(quick->value().landed());
}

TEST_CASE_FIXTURE(Race, "a turn covers reads, and readers share one") {
    for (const std::uint32_t turn : {0U, 60U}) {
        const Oid one = copy("one");
        const Oid two = copy("two");
        CHECK(overtaken(one, "one").refusal.value().turn_seconds == turn);
        CHECK(world.land(two, "two").refusal.value().turn_seconds == turn);
    }
    const Pending quick = push(increment(), "quick");
    CHECK(world.land(copy("one"), "one").landed());
    CHECK_FALSE(quick->has_value());
    CHECK(world.land(copy("two"), "two").landed());
    CHECK(quick->value().landed());
}

TEST_CASE_FIXTURE(Race, "turns go in the order of first arrival") {
    for (const char* pusher : {"first", "second"}) {
        REQUIRE_FALSE(overtaken(copy(pusher), pusher).landed());
    }
    const Oid first_work = increment();
    const Oid second_work = increment();
    REQUIRE(earn_turn("holder", 30s) == 60);
    const Pending second = push(second_work, "second");
    const Pending first = push(first_work, "first");
    REQUIRE(world.land(increment(), "holder").landed());
    CHECK(turn_of(first) > 0);
    CHECK_FALSE(second->has_value());
    REQUIRE(world.land(increment(), "first").landed());
    CHECK(turn_of(second) > 0);
}

TEST_CASE_FIXTURE(Race, "pushing the same stale work again, or being overtaken by oneself, earns no turn") {
    const Oid stale = increment();
    REQUIRE_FALSE(overtaken(stale, "slow").landed());
    CHECK(overtaken(stale, "slow").refusal.value().turn_seconds == 0);
    const Oid both = world.change({{"hot", "7\n"}, {"calm", "7\n"}}, world.tip());
    REQUIRE(world.land(increment("calm"), "slow").landed());
    CHECK(world.land(both, "slow").refusal.value().turn_seconds == 0);
}

TEST_CASE_FIXTURE(Race,
                  "going back and forth between two pieces of work still earns a turn, and a long pause does not") {
    const auto turn_after_losing = [&](const std::string& file) {
        const Oid work = increment(file);
        REQUIRE(world.land(increment(file), "quick").landed());
        return world.land(work, "slow").refusal.value().turn_seconds;
    };
    CHECK(turn_after_losing("hot") == 0);
    pass(11min);
    CHECK(turn_after_losing("hot") == 0);
    CHECK(turn_after_losing("calm") == 0);
    CHECK(turn_after_losing("hot") > 0);
}

TEST_CASE_FIXTURE(Race, "a turn on a listing holds back only what changes those names") {
    for (const std::string name : {"one", "two"}) {
        const Oid work = world.change({{"index", name}}, world.tip(), "List\n\nFT-Read: ./");
        REQUIRE(world.land(world.change({{name + "/file", ""}}, world.tip()), "quick").landed());
        world.time += 30s;
        CHECK((world.land(work, "slow").refusal.value().turn_seconds > 0) == (name == "two"));
    }
    CHECK(world.land(increment(), "quick").landed());
    CHECK(world.land(world.change({{"one/more", ""}}, world.tip()), "quick").landed());
    CHECK_FALSE(push(world.change({{"three/deep/file", ""}}, world.tip()), "quick")->has_value());
}

TEST_CASE_FIXTURE(Race, "a holder whose push waits behind a turn keeps its lease") {
    world.rules.silence = 5s;
    REQUIRE(earn_turn("slow", 30s) == 60);
    const Pusher holder{"holder", "holder", Role::agent};
    IntentService& intents = world.writer().repository().intents;
    intents.call({IntentCall::Verb::declare, holder, {}, {.title = "Count"}}, [](const auto& /*given*/) {});
    intents.take(1, {holder, {}, [](const auto& /*given*/) {}});
    const Pending parked = push(increment(), "holder");
    pass(30s);
    CHECK(intents.table().leases().fades(IntentId{1}) > world.time);
    CHECK_FALSE(parked->has_value());
}

TEST_CASE_FIXTURE(Race, "a stopping server tells a push that waits on a durable proposal that it stays queued") {
    REQUIRE(earn_turn("slow", 30s) > 0);
    const Oid work = increment();
    REQUIRE(world.land(work, "quick", {.wait = false}).status == Status::queued);
    const Pending again = push(work, "quick");
    world.writer().close();
    world.settle();
    CHECK(again->value().status == Status::queued);
    world.restart();
    pass(60s);
    CHECK(world.land(work, "quick").landed());
}

TEST_CASE_FIXTURE(Race, "those who wait go on when the holder is revoked, turns are turned off, or the server stops") {
    REQUIRE(earn_turn("slow", 30s) > 0);
    const Pending quick = push(increment(), "quick");
    bool lands = true;
    SUBCASE("revoked") {
        world.revoked = "slow";
        world.writer().sweep();
    }
    SUBCASE("turned off") {
        world.rules.turns = false;
        world.land(increment("calm"), "admin");
    }
    SUBCASE("stopping") {
        world.writer().close();
        lands = false;
    }
    world.settle();
    CHECK((lands ? quick->value().landed() : quick->value().refusal.value().code == Code::busy));
}

TEST_CASE_FIXTURE(Race, "a file that keeps colliding opens one split intent, and goes on landing") {
    world.rules.turns = false;
    for (int collisions = 1; collisions <= 20; ++collisions) {
        const Oid stale = increment();
        REQUIRE_FALSE(overtaken(stale, "slow").landed());
        REQUIRE_FALSE(world.land(stale, "slow").landed());
        REQUIRE(world.ledger().head.intents == (collisions < 8 ? 0 : 1));
        if (collisions == 9) {
            world.restart();
        }
    }
    const Intent& split = *world.writer().repository().intents.table().find(IntentId{1});
    CHECK(split.kind == Intent::Kind::split);
    CHECK(split.spec.paths == std::vector<std::string>{"hot"});
}

TEST_CASE("however slow an agent is, and whichever files it shares, each task lands within three pushes") {
    struct Agent {
        std::string name;
        std::chrono::seconds attempt;
        std::vector<std::string> files;
        Oid work;
        Time ready;
        Pending answer;
        int pushes = 0;
        int tasks_left = 1000;
    };
    int third_pushes = 0;
    for (unsigned seed = 1; seed <= 40; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        World world{{{"a", "0"}, {"b", "0"}, {"c", "0"}}};
        world.rules = {.turn_max = 1h};
        world.limits.cycle_proposals_max = 1 + random() % 4;
        std::vector<Agent> agents{{"slow", 600s}, {"w", 30s}, {"x", 30s}, {"y", 30s}, {"z", 45s}};
        agents[0].tasks_left = 1;
        const auto step = [&](Agent& agent) {
            if (agent.answer && agent.answer->has_value()) {
                const bool landed = std::exchange(agent.answer, nullptr)->value().landed();
                third_pushes += agent.pushes == 3 ? 1 : 0;
                agent.tasks_left -= landed ? 1 : 0;
                agent.pushes = landed ? 0 : agent.pushes;
                agent.work = {};
            }
            if (!agent.work && agent.tasks_left > 0) {
                if (agent.pushes == 0) {
                    agent.files = {std::string(1, "abc"[random() % 3]), std::string(1, "abc"[random() % 3])};
                }
                const std::string text = fmt::format("{} {}", agent.name, unix_seconds(world.time));
                agent.work = world.change({{agent.files[0], text}}, world.tip(), "Do\n\nFT-Read: " + agent.files[1]);
                agent.ready = world.time + agent.attempt;
            } else if (agent.work && !agent.answer && agent.ready <= world.time) {
                REQUIRE(++agent.pushes <= 3);
                agent.answer = world.push(agent.work, agent.name);
            }
        };
        for (int tick = 0; agents[0].tasks_left > 0; ++tick) {
            REQUIRE(tick < 3000);
            std::ranges::for_each(agents, step);
            world.time += 10s;
            world.settle();
        }
    }
    CHECK(third_pushes >= 100);
}

}  // namespace ft::test
