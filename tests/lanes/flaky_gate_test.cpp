#include <doctest/doctest.h>
#include <fmt/core.h>

#include "lanes/checks/test_records.hpp"
#include "tests/lanes/flakes.hpp"

namespace ft::test {
namespace {

/// A batch at the gate, some of it stacked, while further changes keep trunk moving. Runs end in any order.
class BusyGate {
public:
    /// Given a run, and the files that it tests.
    using Fails = std::function<bool(const Run&, const Files&)>;

    explicit BusyGate(unsigned seed) : random_(seed), world_(first_files(seed)) {
        world_.settle();
        finish_runs([](const Run& /*run*/, const Files& /*files*/) { return false; }, false);
    }

    std::size_t pick(std::size_t count) { return random_() % count; }

    /// Each change adds the file `path_of(number)`.
    void push_batch(std::size_t size, bool has_stacks) {
        Oid last;
        for (std::size_t count = 0; count < size; ++count) {
            last = push(has_stacks && count > 0 && pick(2) == 0 ? last : world_.tip());
        }
        world_.settle();
    }

    void finish_runs(const Fails& fails, bool is_busy, bool is_interrupted = false) {
        for (std::size_t step = 0; take_orders(); ++step) {
            REQUIRE(step < 1'000);
            std::swap(orders_.at(step == 0 ? 0 : pick(orders_.size())), orders_.back());
            const RunOrder order = orders_.back();
            orders_.pop_back();
            world_.writer().on_run_finished(order.run.id,
                                            result_of_test("pays", fails(order.run, world_.files_of(order))));
            if (is_busy && step < 10 && pick(2) == 0) {
                push(world_.tip());
            }
            world_.settle();
            if (is_interrupted && step < 20 && pick(6) == 0) {
                pick(3) == 0 ? pause_and_resume() : restart();
            }
        }
        REQUIRE(world_.writer().proposals().empty());
    }

    static std::string path_of(std::size_t number) { return fmt::format("src/{}", number); }

    /// The changes that have not landed, and that build on none such.
    [[nodiscard]] std::vector<std::size_t> returned() const {
        const Files trunk = world_.files_of(world_.tip());
        std::vector<std::size_t> numbers;
        for (std::size_t number = 0; number < heads_.size(); ++number) {
            const auto is_missing = [&](const auto& file) { return !trunk.contains(file.first); };
            if (!trunk.contains(path_of(number)) &&
                std::ranges::count_if(world_.files_of(heads_[number]), is_missing) == 1) {
                numbers.push_back(number);
            }
        }
        return numbers;
    }

    [[nodiscard]] TestRecord record() const { return all_test_records(world_.ledger()).at(0); }

private:
    /// The number of a policy's files decides whether its gate speculates.
    static Files first_files(unsigned seed) {
        Files files{{policy_file::gate, ""}};
        if (seed % 3 == 0) {
            files.insert({{policy_file::rule, ""}, {policy_file::protect, ""}});
        }
        return files;
    }

    void restart() {
        orders_.clear();
        world_.effects = {};
        world_.restart();
        world_.settle();
    }

    void pause_and_resume() {
        for (const std::optional<Pause>& pause : {std::optional(Pause{}), std::optional<Pause>()}) {
            world_.writer().run(
                [&](Cycle& cycle, Branch& branch) { return branch.pause.set_pause(cycle, pause, {}, "admin"); },
                [](const Result<void>& result) { REQUIRE(result); }, {});
            world_.settle();
        }
    }

    Oid push(const Oid& parent) {
        heads_.push_back(world_.change({{path_of(heads_.size()), ""}}, parent));
        world_.push(heads_.back(), "agent", {.wait = false});
        return heads_.back();
    }

    bool take_orders() {
        std::ranges::move(std::exchange(world_.effects.runs_to_start, {}), std::back_inserter(orders_));
        for (const RunId id : std::exchange(world_.effects.runs_to_cancel, {})) {
            std::erase_if(orders_, [&](const RunOrder& order) { return order.run.id == id; });
        }
        return !orders_.empty();
    }

    std::mt19937 random_;
    World world_;
    std::vector<Oid> heads_;
    std::vector<RunOrder> orders_;
};

TEST_CASE("a change that makes a steady test flaky is returned from any place in a batch that it has failed") {
    for (unsigned seed = 0; seed < 400; ++seed) {
        CAPTURE(seed);
        BusyGate gate(seed);
        const std::size_t size = 1 + gate.pick(12);
        const std::size_t culprit = gate.pick(size);
        gate.push_batch(size, gate.pick(2) == 0);
        std::map<std::vector<ProposalId>, std::size_t> passes_in_a_row;
        const auto fails = [&](const Run& run, const Files& files) {
            if (!files.contains(BusyGate::path_of(culprit))) {
                return false;
            }
            const bool is_first = passes_in_a_row.empty();
            std::size_t& passes = passes_in_a_row[run.proposals];
            passes = is_first || passes == 3 || gate.pick(3) == 0 ? 0 : passes + 1;
            return passes == 0;
        };
        gate.finish_runs(fails, seed % 5 != 0, seed % 2 == 1);
        REQUIRE(gate.returned() == std::vector{culprit});
        REQUIRE_FALSE(gate.record().is_flaky());
    }
}

TEST_CASE("a test that fails a batch by chance returns nothing, and is known to be flaky once that has landed") {
    for (unsigned seed = 0; seed < 200; ++seed) {
        CAPTURE(seed);
        BusyGate gate(seed);
        gate.push_batch(1 + gate.pick(12), seed % 4 == 0);
        bool has_failed = false;
        gate.finish_runs([&](const Run& /*run*/, const Files& /*files*/) { return !std::exchange(has_failed, true); },
                         seed % 5 != 0);
        REQUIRE(gate.returned().empty());
        REQUIRE(gate.record().flakes == 1);
    }
}

}  // namespace
}  // namespace ft::test
