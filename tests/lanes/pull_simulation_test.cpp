// Pull-request mode. Agents land on trunk, a person commits to the upstream's main and merges pull requests in every
// way, and the server restarts. In the end both sides must have each line that anyone wrote, and have it once.

#include <random>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "lanes/upstream/pull_content.hpp"
#include "notes/git/commit.hpp"
#include "tests/lanes/pretend_upstream.hpp"

namespace ft::test {
namespace {

using Counts = std::map<std::string, std::size_t>;

class PullHistory {
public:
    PullHistory(unsigned seed, Counts& counts) : random_(seed), counts_(&counts) {
        command([](Cycle& cycle, Branch& branch) {
            return branch.upstream.set_upstream(cycle, UpstreamSettings{.url = "there", .pull_requests = true});
        });
    }

    void run() {
        for (unsigned step = 0; step < 40; ++step) {
            constexpr std::array actions{&PullHistory::land,           &PullHistory::land,   &PullHistory::land,
                                         &PullHistory::commit_to_main, &PullHistory::poll,   &PullHistory::poll,
                                         &PullHistory::merge_pull,     &PullHistory::restart};
            (this->*actions.at(pick(actions.size())))();
        }
        is_reliable_ = true;
        for (unsigned round = 0; round < 6; ++round) {
            poll();
            merge_pull();
        }
        REQUIRE(world_.files_of(main_) == world_.files_of(world_.tip()));
        REQUIRE_FALSE(pull_state(world_.ledger()).open);
        REQUIRE(pull_state(world_.ledger()).conflicts.empty());
        check_lines();
    }

private:
    std::size_t pick(std::size_t count) { return random_() % count; }

    void settle() {
        for (unsigned round = 0; round < 5; ++round) {
            world_.time += std::chrono::seconds(11);
            world_.settle();
            if (const auto operation = std::exchange(world_.effects.upstream_operation, {})) {
                const auto mishap =
                    static_cast<PretendUpstream::Mishap>(is_reliable_ || pick(8) != 0 ? 0 : 1 + pick(3));
                world_.writer().on_upstream_operation_ended(upstream_.carry_out(*operation, mishap));
            }
        }
        world_.settle();
    }

    void command(WriterCommand work) {
        world_.writer().run(std::move(work));
        settle();
    }

    void note(const std::function<void(Cycle&)>& edit) {
        command([&](Cycle& cycle, Branch& /*branch*/) {
            edit(cycle);
            return Result<void>{};
        });
    }

    /// A new line, at its writer's own end of a file that both write, or in a file of its own.
    Files with_line(const Oid& commit, bool is_persons) {
        const std::string line = fmt::format("line {}\n", ++lines_);
        const std::string path = pick(2) == 0 ? "shared" : fmt::format("own/{}", lines_);
        const std::string text = world_.files_of(commit)[path].value_or("");
        return {{path, is_persons ? line + text : text + line}};
    }

    void land() {
        const Oid head = world_.change(with_line(world_.tip(), false), world_.tip());
        sent_[head] = lines_;
        world_.push(head);
        settle();
    }

    void commit_to_main() {
        main_ = world_.change(with_line(main_, true), main_);
        persons_.push_back(lines_);
    }

    void restart() {
        world_.restart();
        settle();
    }

    /// Git's merge of the change from `base` to `head` into main. The two ends of the shared file never meet.
    Files merged_into_main(const Oid& base, const Oid& head) {
        Files files = world_.files_of(main_);
        Files before = world_.files_of(base);
        for (const auto& [path, text] : world_.files_of(head)) {
            const std::string old = before[path].value_or("");
            REQUIRE(text.value().starts_with(old));
            files[path] = files[path].value_or("") + text->substr(old.size());
        }
        return files;
    }

    void merge_pull() {
        if (!offered_ || merged_as_) {
            return;
        }
        const std::string method = std::array{"merge", "squash", "rebase"}.at(pick(3));
        const Oid& head = offered_->copies.id;
        if (method != "rebase") {
            main_ = world_.merge(merged_into_main(offered_->base, head), main_, method == "merge" ? head : Oid{});
        } else {
            std::vector<Oid> copies{head};
            while (copies.back() != offered_->base) {
                copies.push_back(read_commit(world_.repository(), copies.back()).first_parent());
            }
            for (std::size_t at = copies.size() - 1; at > 0; --at) {
                main_ = world_.change(merged_into_main(copies[at], copies[at - 1]), main_,
                                      std::string(read_commit(world_.repository(), copies[at - 1]).message));
            }
        }
        merged_as_ = main_;
        ++(*counts_)[method];
    }

    /// As the server does it.
    void poll() {
        world_.fetch(main_);
        if (merged_as_) {
            note([&](Cycle& cycle) { note_merged(cycle, offered_->copies.id, merged_as_); });
        }
        command([&](Cycle& cycle, Branch& branch) { return branch.upstream.follow_main(cycle, main_); });
        if (const Ledger ledger = world_.ledger(); merged_as_ && ledger.height_of(merged_as_) &&
                                                   ledger.height_of(merged_as_) <= pull_state(ledger).brought_height) {
            note([&](Cycle& cycle) { end_pull(cycle, offered_->copies.id, PullEnding::merged); });
            offered_.reset();
            merged_as_ = {};
        }
        const Ledger ledger = world_.ledger();
        const Oid commit = offered_ ? Oid{} : commit_to_carry(pull_state(ledger), ledger, world_.context());
        if (auto content = commit ? pull_content(commit, pull_state(ledger), ledger, world_.context()) : std::nullopt) {
            offered_ = std::move(content);
            world_.share(offered_->copies.objects);
            world_.fetch(offered_->copies.id);
            note([&](Cycle& cycle) { note_pull(cycle, {commit, offered_->copies.id, 1}); });
        }
    }

    void check_lines() {
        std::multiset<std::string> expected{"--", "==", "~~"};
        for (const unsigned line : persons_) {
            expected.insert(fmt::format("line {}", line));
        }
        for (const auto& [head, line] : sent_) {
            if (world_.ledger().receipt(head)) {
                expected.insert(fmt::format("line {}", line));
                ++(*counts_)["landed"];
            }
        }
        std::multiset<std::string> found;
        for (const auto& [path, text] : world_.files_of(main_)) {
            for (const std::string_view line : split(text.value(), '\n')) {
                found.emplace(line);
            }
        }
        REQUIRE(found == expected);
    }

    std::mt19937 random_;
    Counts* counts_;
    World world_{{{"shared", "--\n==\n~~\n"}}};
    PretendUpstream upstream_{world_};
    Oid main_ = world_.tip();
    std::optional<PullContent> offered_;
    Oid merged_as_;
    std::map<Oid, unsigned> sent_;
    std::vector<unsigned> persons_;
    unsigned lines_ = 0;
    bool is_reliable_ = false;
};

TEST_CASE("whatever lands or is committed upstream reaches both sides once") {
    Counts counts;
    for (unsigned seed = 1; seed <= 200; ++seed) {
        CAPTURE(seed);
        PullHistory(seed, counts).run();
    }
    for (const std::string seen : {"merge", "squash", "rebase", "landed"}) {
        CAPTURE(seen);
        CHECK(counts[seen] >= 100);
    }
}

}  // namespace
}  // namespace ft::test
