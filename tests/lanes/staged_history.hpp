#pragma once

#include <random>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "lanes/review/clearance.hpp"
#include "tests/lanes/flakes.hpp"
#include "tests/lanes/landing_audit.hpp"
#include "tests/lanes/pretend_upstream.hpp"

namespace ft::test {

/// The whole writer, with every stage. The policy changes, here and on an upstream that also fails, among pauses,
/// reviews, generated files, contests, red trunks, restarts, changes of leader and failing disks. `LandingAudit` judges
/// what lands, and once all is well again every proposal must end.
class StagedHistory {
public:
    StagedHistory(unsigned seed, Counts& counts, bool has_branches)
        : random_(seed), counts_(&counts), has_branches_(has_branches), gate_reports_tests_(seed % 2 == 0) {
        world_.rules.turns = true;
        world_.limits.cycle_proposals_max = 1 + pick(8);
        if (seed % 3 != 0) {
            upstream_.emplace(world_);
            const UpstreamSettings settings{"there", pick(2) * 20};
            command([&](Cycle& cycle, Branch& branch) { return branch.upstream.set_upstream(cycle, settings); });
        }
    }

    void run() {
        for (unsigned step = 0; step < steps; ++step) {
            act();
        }
        drain();
        for (const std::string& branch : audit_.branches) {
            audit_.check_branch(branch, [&](const Oid& commit) { return upstream_ && upstream_->has_made(commit); });
        }
        check_answers();
        (*counts_)["faults"] += world_.logged_faults.size();
        for (const std::string& fault : world_.logged_faults) {
            REQUIRE_MESSAGE(fault.contains("the disk cannot be read"), fault);
        }
    }

private:
    using Mishap = PretendUpstream::Mishap;
    static constexpr unsigned steps = 120;

    struct Action {
        unsigned weight;
        void (StagedHistory::*take)();
    };
    struct Sent {
        Oid head;
        Pending answer;
        std::string branch;
        bool hung_up = false;
    };

    void act() {
        static constexpr auto actions = std::to_array<Action>({{18, &StagedHistory::propose_file},
                                                               {4, &StagedHistory::propose_counter},
                                                               {2, &StagedHistory::propose_dependencies},
                                                               {2, &StagedHistory::propose_with_shared_commit},
                                                               {2, &StagedHistory::withdraw_one},
                                                               {3, &StagedHistory::change_policy_here},
                                                               {3, &StagedHistory::change_policy_upstream},
                                                               {2, &StagedHistory::switch_pause},
                                                               {5, &StagedHistory::rule_on_one},
                                                               {5, &StagedHistory::converse},
                                                               {5, &StagedHistory::answer_for_models},
                                                               {3, &StagedHistory::work_on_intents},
                                                               {2, &StagedHistory::start_contest},
                                                               {2, &StagedHistory::restart},
                                                               {2, &StagedHistory::change_leader},
                                                               {2, &StagedHistory::fail_reads},
                                                               {2, &StagedHistory::fail_disk},
                                                               {8, &StagedHistory::overlap_cycles},
                                                               {20, &StagedHistory::serve_upstream_unreliably},
                                                               {18, &StagedHistory::finish_runs_unreliably},
                                                               {40, &StagedHistory::pass_time}});
        if (has_branches_) {
            branch_ = audit_.branches.at(pick(audit_.branches.size()));
            if (pick(8) == 0) {
                work_across_branches();
            }
        }
        std::size_t roll = pick(150);
        for (const Action& action : actions) {
            if (roll < action.weight) {
                (this->*action.take)();
                return;
            }
            roll -= action.weight;
        }
    }

    std::size_t pick(std::size_t count) { return random_() % count; }
    [[nodiscard]] Oid tip() const { return world_.tip(branch_); }
    [[nodiscard]] Oid upstream_tip(const std::string& branch) const {
        return upstream_ ? upstream_->tip(branch) : Oid{};
    }
    std::string new_name() { return std::to_string(++names_); }

    Files first_files() {
        Files files{{"count", "0\n"}, {"deps.lock", ""}};
        for (const char* file : policy_file::all) {
            if (pick(3) != 0) {
                files[file] = "";
            }
        }
        return files;
    }

    /// Runs it in a cycle, and says whether it took effect.
    bool command(WriterCommand work, const std::string& branch = {}) {
        std::optional<bool> took_effect;
        world_.writer().run(
            std::move(work), [&](const Result<void>& result) { took_effect = result.has_value(); }, branch);
        while (!took_effect) {
            audit_.run_cycle();
        }
        return *took_effect;
    }

    void pass_time() {
        world_.time += std::chrono::seconds(pick(8));
        audit_.run_cycle();
    }

    void push(const Files& files, const std::string& pusher, const Options& options = {}, const Oid& parent = {}) {
        const Oid head = world_.change(files, parent ? parent : tip());
        sent_.push_back({head, world_.push(head, pusher, options, branch_), branch_});
    }

    /// Makes a branch, or repeats another's latest commit on this one.
    void work_across_branches() {
        if (audit_.branches.size() < 3) {
            world_.make_branch(audit_.branches.emplace_back("release/" + new_name()), world_.tip());
        } else {
            const Oid source = world_.tip(audit_.branches.at(pick(audit_.branches.size())));
            sent_.push_back({source, world_.backport(source, branch_), branch_});
        }
    }

    /// The gate fails on the folder `bad`, and the check behind trunk on the folder `red`.
    std::string new_path() {
        constexpr std::array folders{"good/", "good/",   "good/",    "red/",   "red/",
                                     "bad/",  "locked/", "guarded/", "risky/", ".fasttrunk/"};
        return folders.at(pick(folders.size())) + new_name();
    }

    void propose_file() {
        const std::string path = new_path();
        const bool stacks = last_good_ && pick(6) == 0;
        push({{path, ""}}, "agent", {.wait = pick(2) == 0}, stacks ? last_good_ : Oid{});
        last_good_ = path.starts_with("good/") && !stacks ? sent_.back().head : Oid{};
    }

    /// A stack of two, then a sibling of its second commit, then its first commit alone.
    void propose_with_shared_commit() {
        const Oid shared = world_.change({{"good/" + new_name(), ""}}, tip());
        for (int sibling = 0; sibling < 2; ++sibling) {
            push({{new_path(), ""}}, "agent", {.wait = pick(2) == 0}, shared);
            if (pick(2) == 0) {
                pass_time();
            }
        }
        sent_.push_back({shared, world_.push(shared, "agent", {}, branch_), branch_});
    }

    /// Those who collide on one file get turns.
    void propose_counter() {
        const std::size_t first = pick(3);
        for (const std::size_t agent : {first, first + 1}) {
            push({{"count", new_name() + '\n'}}, fmt::format("agent{}", agent));
        }
    }

    /// Rivals for the generated file, some with a file that another stage has a say in, and one maybe on the upstream.
    void propose_dependencies() {
        for (std::size_t left = 1 + pick(4); left > 0; --left) {
            Files change = World::with_dependency(world_.files_of(tip()), new_name());
            if (pick(3) == 0) {
                change[new_path()] = "";
            }
            push(change, fmt::format("agent{}", left), {.wait = pick(2) == 0});
        }
        if (upstream_tip(branch_) && pick(4) == 0) {
            upstream_->commit(World::with_dependency(world_.files_of(upstream_tip(branch_)), new_name()), branch_);
        }
    }

    [[nodiscard]] const LiveProposal* any_live() {
        const auto live = world_.writer().proposals();
        return live.empty() ? nullptr : std::next(live.begin(), static_cast<std::ptrdiff_t>(pick(live.size())))->second;
    }

    void withdraw_one() {
        if (const LiveProposal* live = any_live()) {
            world_.writer().withdraw(live->id(), {}, [](const Outcome& /*outcome*/) {});
        }
    }

    /// Deletes what any check fails on.
    Files mend_for(const Oid& commit) {
        Files change;
        for (const auto& [path, content] : world_.files_of(commit)) {
            if (path.starts_with("bad/") || path.starts_with("red/")) {
                change[path] = std::nullopt;
            }
        }
        return change;
    }

    /// Adds or removes one part of the policy. It mends trunk too, so that a new gate has something to let through.
    Files policy_change_for(const Oid& commit) {
        const std::string file = pick(2) == 0 ? policy_file::gate : policy_file::all.at(pick(policy_file::all.size()));
        Files change = mend_for(commit);
        change[file] = world_.files_of(commit).contains(file) ? std::nullopt : std::optional<std::string>("");
        return change;
    }

    void change_policy_here() {
        branch_.clear();
        push(policy_change_for(world_.tip()), "admin");
    }

    void change_policy_upstream() {
        if (upstream_) {
            upstream_->commit(policy_change_for(upstream_->tip()));
        }
    }

    void set_pause(const std::optional<Pause>& pause) {
        command([&](Cycle& cycle, Branch& branch) { return branch.pause.set_pause(cycle, pause, {}, "admin"); });
    }

    void switch_pause() { set_pause(pick(3) == 0 ? std::optional(Pause{}) : std::nullopt); }

    [[nodiscard]] std::vector<ProposalId> awaiting_a_person() {
        std::vector<ProposalId> held;
        for (const auto& [id, live] : world_.writer().proposals()) {
            held.insert(held.end(), live->is<state::Held>() && live->follows == ProposalId::none ? 1 : 0, id);
        }
        return held;
    }

    void rule(ProposalId id, bool approves) {
        const LiveProposal* live = world_.writer().find_proposal(id);
        if (live == nullptr) {
            return;
        }
        const Outcome outcome = live->outcome;
        const std::string seen = review_version(outcome.review, world_.writer().trunk().contests.contests().with(id));
        const Decision decision{layer::human, approves ? "approve" : "reject", "admin", outcome.head, "so it is"};
        if (command([&](Cycle& cycle, Branch& branch) { return branch.review.rule(cycle, {id, decision, seen}); },
                    outcome.branch) &&
            approves) {
            audit_.approved_by_person.insert(outcome.head);
        }
    }

    void rule_on_one() {
        if (const auto held = awaiting_a_person(); !held.empty()) {
            rule(held.at(pick(held.size())), pick(4) != 0);
        }
    }

    /// Asks for a review; or sends a change back, which its author then answers with a further commit.
    void converse() {
        const auto held = awaiting_a_person();
        if (held.empty() || pick(3) == 0) {
            push({{"asked/" + new_name(), ""}}, "agent", {.reviewer = std::string(any_colleague)});
            return;
        }
        const Outcome outcome = world_.writer().find_proposal(held.at(pick(held.size())))->outcome;
        if (outcome.review.awaits == Review::Awaits::author) {
            branch_ = outcome.branch;
            push({{"good/" + new_name(), ""}}, outcome.pusher.user, {}, outcome.head);
            return;
        }
        const Decision decision{layer::human, "request-changes", "admin", outcome.head, "not so"};
        command(
            [&](Cycle& cycle, Branch& branch) { return branch.review.rule(cycle, {outcome.proposal, decision, {}}); },
            outcome.branch);
    }

    void answer_for_models() {
        constexpr std::array verdicts{"approve", "approve", "reject", "unsure"};
        for (const ProposalId id : std::exchange(world_.effects.questions_for_models, {})) {
            const Decision made{layer::llm, verdicts.at(pick(verdicts.size())), "model",
                                world_.ledger().outcome(id).value().head, "so it seems"};
            if (made.approves()) {
                audit_.approved_by_model.insert(made.head);
            }
            world_.writer().run(
                [id, made](Cycle& cycle, Branch& branch) {
                    branch.review.on_models_answered(cycle, id, {{made}, "the model is unsure"});
                    return Result<void>{};
                },
                {}, world_.writer().branch_of(id));
        }
    }

    /// Proposes a change for each open intent of a person's that has none, or else declares one.
    void work_on_intents() {
        if (!propose_for_intents()) {
            const IntentCall call{
                .by = {"lead", "lead", Role::member}, .spec = {.title = "Task " + new_name()}, .force = true};
            world_.writer().repository().intents.call(call, [](const auto& /*answer*/) {});
        }
    }

    [[nodiscard]] std::vector<IntentId> open_tasks() {
        const IntentTable& table = world_.writer().repository().intents.table();
        std::vector<IntentId> tasks;
        std::ranges::copy_if(table.in_state(Intent::State::open), std::back_inserter(tasks),
                             [&](IntentId id) { return table.find(id)->spec.title.starts_with("Task"); });
        return tasks;
    }

    bool propose_for_intents() {
        const std::size_t sent_before = sent_.size();
        branch_.clear();
        for (const IntentId id : open_tasks()) {
            const auto is_for_it = [&](const auto& entry) { return entry.second->intent == to_string(id); };
            if (std::ranges::none_of(world_.writer().proposals(), is_for_it)) {
                push({{"good/" + new_name(), std::string(pick(3), '\n')}}, "agent" + to_string(id),
                     {.intent = to_string(id)});
            }
        }
        return sent_.size() > sent_before;
    }

    void start_contest() {
        if (const auto tasks = open_tasks(); !tasks.empty()) {
            const IntentId id = tasks.at(pick(tasks.size()));
            if (command([&](Cycle& cycle, Branch& branch) { return branch.contests.start(cycle, id, 2); })) {
                const Contest contest = find_contest(world_.ledger(), id).value();
                for (const Entrant& entrant : contest.entrants) {
                    audit_.contest_of_intent[to_string(entrant.intent)] = id;
                }
            }
        }
    }

    void restart() {
        world_.restart();
        for (Sent& sent : sent_) {
            sent.hung_up = !sent.answer->has_value();
        }
    }

    void change_leader() { world_.change_leader(); }

    void fail_reads() {
        world_.unreadable = pick(2) == 0 ? ObjectType::commit : ObjectType::tree;
        audit_.run_cycle();
        world_.unreadable.reset();
    }

    /// A server whose disk may or may not have taken a record starts again.
    void fail_disk() {
        const auto fate = static_cast<World::Disk>(1 + pick(3));
        world_.disk = fate;
        audit_.run_cycle();
        world_.disk = World::Disk::sound;
        if (fate != World::Disk::refuses) {
            restart();
        }
    }

    /// Drafts cycles on top of each other, while pushes come and time passes. The disk may fail at any of them, or the
    /// server stop.
    void overlap_cycles() {
        const std::size_t sent_before = sent_.size();
        const Head before = world_.ledger().head;
        for (std::size_t left = 2 + pick(2); left > 0; --left) {
            pick(3) == 0 ? propose_counter() : propose_file();
            world_.time += std::chrono::seconds(pick(8));
            world_.draft_cycle();
        }
        REQUIRE(world_.ledger().head.events == before.events);
        for (const Sent& sent : std::span(sent_).subspan(sent_before)) {
            REQUIRE_FALSE(sent.answer->has_value());
        }
        while (world_.cycles_in_flight() > 0) {
            const auto fate = pick(5) == 0 ? static_cast<World::Disk>(1 + pick(3)) : World::Disk::sound;
            const std::size_t later_cycles = world_.cycles_in_flight() - 1;
            world_.disk = fate;
            world_.commit_cycle();
            world_.disk = World::Disk::sound;
            (*counts_)["lost with an earlier cycle"] += later_cycles - world_.cycles_in_flight();
            if (fate > World::Disk::refuses || pick(20) == 0) {
                restart();
            }
        }
    }

    void serve_upstream(Mishap mishap) {
        if (const auto operation = std::exchange(world_.effects.upstream_operation, {})) {
            world_.writer().on_upstream_operation_ended(upstream_.value().carry_out(*operation, mishap));
            audit_.run_cycle();
        }
    }

    void serve_upstream_unreliably() { serve_upstream(pick(5) == 0 ? static_cast<Mishap>(1 + pick(4)) : Mishap::none); }

    void finish_runs(bool runners_fail) {
        auto orders = std::exchange(world_.effects.runs_to_start, {});
        std::ranges::shuffle(orders, random_);
        for (const RunOrder& order : orders) {
            if (order.run.purpose == Run::Purpose::generate && !runners_fail) {
                world_.finish_generator(order);
                continue;
            }
            const Files files = world_.files_of(order);
            const std::string_view folder = order.run.check.name == "unit" ? "bad/" : "red/";
            const bool fails =
                std::ranges::any_of(files, [&](const auto& file) { return file.first.starts_with(folder); });
            using enum RunResult::Status;
            const RunResult::Status status = runners_fail                                   ? error
                                             : fails || flakes_.strikes(order.run, random_) ? failed
                                                                                            : passed;
            if (status == passed && order.run.check.name == "unit") {
                audit_.passed_at_gate.insert(LandingAudit::without_policy(files));
            }
            const char* summary = fails ? "ended" : Flakes::summary;
            const bool has_report = gate_reports_tests_ && order.run.check.name == "unit" && !runners_fail;
            world_.writer().on_run_finished(order.run.id, has_report ? result_of_test("pays", status == failed, summary)
                                                                     : RunResult{status, summary});
        }
    }

    void finish_runs_unreliably() { finish_runs(pick(15) == 0); }

    /// Everyone does their part, and nothing fails any more.
    void drain() {
        set_pause(std::nullopt);
        for (unsigned round = 0; !world_.writer().proposals().empty() || world_.writer().has_callers() ||
                                 (upstream_ && world_.tip() != upstream_->tip());
             ++round) {
            REQUIRE(round < 400);
            world_.time += std::chrono::seconds(11);
            for (world_.writer().retry(); world_.writer().has_work();) {
                audit_.run_cycle();
            }
            serve_upstream(Mishap::none);
            finish_runs(false);
            answer_for_models();
            std::ranges::for_each(awaiting_a_person(), [&](ProposalId id) { rule(id, true); });
            for (const std::string& branch : audit_.branches) {
                branch_ = branch;
                if (const Files mend = mend_for(tip()); round % 20 == 10 && !mend.empty()) {
                    push(mend, "admin");
                }
            }
            if (round % 20 == 19) {
                propose_for_intents();
            }
        }
    }

    void check_answers() {
        for (const Sent& sent : sent_) {
            REQUIRE((sent.hung_up || sent.answer->has_value()));
            const Outcome outcome = sent.answer->value_or(Outcome{});
            REQUIRE((!outcome.landed() || world_.ledger(sent.branch).height_of(outcome.commits.back().to)));
            if (outcome.refusal) {
                REQUIRE(outcome.refusal->code != Code::invalid_object);
                REQUIRE_FALSE(Flakes::is_blamed(*outcome.refusal));
                ++(*counts_)[std::string(name_of(outcome.refusal->code))];
            }
        }
    }

    std::mt19937 random_;
    Counts* counts_;
    bool has_branches_;
    bool gate_reports_tests_;
    std::string branch_;  ///< The one that the present step works on.
    World world_{first_files()};
    LandingAudit audit_{world_, *counts_};
    Flakes flakes_{*counts_};
    std::optional<PretendUpstream> upstream_;
    std::vector<Sent> sent_;
    Oid last_good_;
    unsigned names_ = 0;
};

}  // namespace ft::test
