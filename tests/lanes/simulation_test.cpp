// Agents race on a few small files, through stacks, repeats, withdrawals, failing disks and restarts. Afterwards the
// lineage is replayed on a model that does each task by itself, one after another, and knows nothing of merging.

#include <array>
#include <random>
#include <set>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "notes/git/hash.hpp"
#include "tests/lanes/world.hpp"

namespace ft::test {
namespace {

constexpr unsigned histories = 2000;
constexpr unsigned steps_per_history = 40;

struct Task {
    enum class Kind {
        increment,
        append,
        number_file,
        copy_file,
        copy_version,
        copy_line,
        count_matches,
        change_policy
    };

    Kind kind = Kind::increment;
    std::string name;  ///< Unique.
    std::string counters;
    std::size_t slot = 0;

    [[nodiscard]] std::string subject() const {
        return kind == Kind::append || kind == Kind::count_matches ? "list" : counters;
    }
};

/// Two counters, far enough apart to merge.
std::string counter_file(unsigned first, unsigned second) {
    return fmt::format("first={}\n--\n==\nsecond={}\n", first, second);
}

unsigned counter(const std::string& file, std::size_t slot) {
    return parse_number<unsigned>(cut(split(file, '\n').at(slot * 3), '=').second).value();
}

Files first_files() {
    return {{"hot/a", counter_file(0, 0)}, {"hot/b", counter_file(0, 0)}, {"list", "top\n"}, {"db/first", ""}};
}

/// What doing `task` on `files` writes, and the trailer that says what it read.
std::pair<Files, std::string> perform(const Task& task, const Files& files) {
    const std::string& counters = *files.at(task.counters);
    const std::string& list = *files.at("list");
    const std::string own = "out/" + task.name;
    switch (task.kind) {
        case Task::Kind::increment:
            return {{{task.counters, counter_file(counter(counters, 0) + (task.slot == 0 ? 1 : 0),
                                                  counter(counters, 1) + (task.slot == 1 ? 1 : 0))}},
                    "FT-Read: " + task.counters};
        case Task::Kind::append:
            return {{{"list", list + "entry " + task.name + '\n'}}, ""};
        case Task::Kind::number_file: {
            const auto count =
                std::ranges::count_if(files, [](const auto& file) { return file.first.starts_with("db/"); });
            return {{{"db/" + task.name, std::to_string(count)}}, "FT-Read: db/"};
        }
        case Task::Kind::copy_file:
            return {{{own, counters}}, "FT-Read: " + task.counters};
        case Task::Kind::copy_version:
            return {{{own, counters}},
                    fmt::format("FT-Read-At: {}:{}", hash_object(ObjectType::blob, counters).hex(), task.counters)};
        case Task::Kind::copy_line:
            return {{{own, std::to_string(counter(counters, task.slot))}},
                    fmt::format("FT-Read-Lines: {0}-{0}:{1}", task.slot * 3 + 1, task.counters)};
        case Task::Kind::count_matches:
            return {{{own, std::to_string(split(list, '\n').size())}}, "FT-Search: entry"};
        case Task::Kind::change_policy:
            break;
    }
    return {{{".fasttrunk/" + task.name, ""}}, ""};
}

struct Tally {
    std::map<std::string, unsigned> answers;
    unsigned merges = 0;
    unsigned stacks = 0;
};

class History {
public:
    History(unsigned seed, Tally& tally) : random_(seed), tally_(&tally) {
        world_.limits.cycle_proposals_max = 1 + pick(6);
        world_.rules.turns = seed % 4 != 0;
        for (Agent& agent : agents_) {
            agent = {"agent" + std::to_string(&agent - agents_.data()), world_.tip(), {}, {}};
        }
    }

    void run() {
        for (unsigned step = 0; step < steps_per_history; ++step) {
            act(agents_.at(pick(agents_.size())));
        }
        world_.disk = World::Disk::sound;
        // Time runs on until every turn has ended.
        for (world_.settle(); const auto due = world_.writer().next_due(); world_.settle()) {
            world_.time = *due;
        }
        check_against_model();
        check_replies();
        // Nothing that went before may keep fresh work from landing.
        REQUIRE(world_
                    .land(world_.change(
                              perform({Task::Kind::increment, "last", "hot/a", 0}, world_.files_of(world_.tip())).first,
                              world_.tip()),
                          "fresh")
                    .landed());
    }

private:
    struct Agent {
        std::string name;
        Oid head;
        /// Since it last took trunk. A read of a file that the same change writes yields to the merge, so a task that
        /// copies a value out of one would be wrong to rely on it.
        std::set<std::string> read;
        std::set<std::string> written;
    };
    struct Sent {
        Oid head;
        Pending answer;
        bool hung_up = false;
    };

    std::size_t pick(std::size_t count) { return random_() % count; }

    void act(Agent& agent) {
        const std::size_t roll = pick(100);
        if (roll < 45) {
            work(agent);
            if (pick(4) != 0) {
                push(agent, agent.head);
            }
        } else if (roll < 63) {
            agent = {agent.name, world_.tip(), {}, {}};
        } else if (roll < 71 && !sent_.empty()) {
            push(agent, pick(3) == 0 ? sent_[pick(sent_.size())].head : agent.head);
        } else if (roll < 73) {
            world_.writer().withdraw(ProposalId{1 + pick(8)}, {}, [](const Outcome& /*outcome*/) {});
        } else if (roll < 75) {
            restart();
        } else if (roll < 79) {
            const auto fate = static_cast<World::Disk>(1 + pick(3));
            world_.disk = fate;
            world_.cycle();
            world_.disk = World::Disk::sound;
            if (fate != World::Disk::refuses) {
                restart();
            }
        } else {
            world_.cycle();
        }
    }

    void work(Agent& agent) {
        constexpr std::array<int, 12> kinds{0, 0, 0, 0, 1, 1, 1, 2, 3, 4, 5, 6};
        const auto kind =
            pick(40) == 0 ? Task::Kind::change_policy : static_cast<Task::Kind>(kinds.at(pick(kinds.size())));
        const Task task{kind, "t" + std::to_string(tasks_.size()), pick(2) == 0 ? "hot/a" : "hot/b", pick(2)};
        const bool writes = kind == Task::Kind::increment || kind == Task::Kind::append;
        if ((writes ? agent.read : agent.written).contains(task.subject())) {
            agent = {agent.name, world_.tip(), {}, {}};
        }
        (writes ? agent.written : agent.read).insert(task.subject());
        const auto [files, trailer] = perform(task, world_.files_of(agent.head));
        agent.head = world_.change(files, agent.head, "Do " + task.name + "\n\n" + trailer);
        tasks_[agent.head] = task;
    }

    void push(const Agent& agent, const Oid& head) {
        const Options options{
            .squash = pick(8) == 0, .wait = pick(6) != 0, .priority = static_cast<std::uint32_t>(pick(8))};
        sent_.push_back({head, world_.push(head, agent.name, options)});
    }

    void restart() {
        world_.restart();
        for (Sent& sent : sent_) {
            sent.hung_up = !sent.answer->has_value();
        }
    }

    /// Doing each task afresh on the model must give the very files that trunk has. So a copy that was made from a
    /// stale read, an increment that was lost, and one that was applied twice would each show.
    void check_against_model() {
        Files model = first_files();
        for (const auto& [commit, note] : world_.lineage()) {
            const NotedProposal& noted = note.proposals.at(0);
            std::vector<Oid> originals = noted.folded;
            originals.push_back(noted.original);
            for (const Oid& original : originals) {
                REQUIRE(copies_.emplace(original, commit).second);
                for (const auto& [path, content] : perform(tasks_.at(original), model).first) {
                    model[path] = content;
                }
            }
            REQUIRE(world_.files_of(commit) == model);
            tally_->stacks += landed_ids_.insert(noted.id).second ? 0 : 1;
            tally_->merges += noted.merged.empty() ? 0 : 1;
        }
    }

    void check_replies() {
        for (const Sent& sent : sent_) {
            REQUIRE((sent.hung_up || sent.answer->has_value()));
            if (sent.hung_up) {
                continue;
            }
            const Outcome& outcome = **sent.answer;
            ++tally_->answers[std::string(outcome.refusal ? name_of(outcome.refusal->code) : name_of(outcome.status))];
            tally_->answers["turn"] += outcome.refusal && outcome.refusal->turn_seconds > 0 ? 1 : 0;
            if (outcome.status == Status::queued) {
                // Unless it was told that the disk had failed, what was queued is never forgotten.
                REQUIRE((outcome.refusal || world_.ledger().outcome(outcome.proposal)));
                continue;
            }
            REQUIRE(landed_ids_.contains(to_string(outcome.proposal)) == outcome.landed());
            REQUIRE((!outcome.landed() || copies_.contains(sent.head)));
            for (const LandedCommit& commit : outcome.commits) {
                REQUIRE(copies_.at(commit.from) == commit.to);
            }
        }
        for (const auto& [id, live] : world_.writer().proposals()) {
            REQUIRE(live->outcome.status == Status::held);
        }
    }

    std::mt19937 random_;
    Tally* tally_;
    World world_{first_files()};
    std::array<Agent, 4> agents_;
    std::map<Oid, Task> tasks_;
    std::vector<Sent> sent_;
    std::map<Oid, Oid> copies_;
    std::set<std::string> landed_ids_;
};

}  // namespace

TEST_CASE("no stale read lands, no update is lost or doubled, and every reply agrees with the lineage") {
    Tally tally;
    for (unsigned seed = 1; seed <= histories; ++seed) {
        CAPTURE(seed);
        History(seed, tally).run();
    }
    // The histories would prove little if they never came to the hard cases.
    for (const std::string answer : {"landed", "queued", "stale-read", "same-edit", "conflict", "already-landed",
                                     "empty", "held", "withdrawn", "busy", "turn"}) {
        CAPTURE(answer);
        CHECK(tally.answers[answer] >= 50);
    }
    CHECK(tally.merges >= 500);
    CHECK(tally.stacks >= 500);
}

}  // namespace ft::test
