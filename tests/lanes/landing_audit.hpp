#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "lanes/ledger/history.hpp"
#include "notes/git/commit.hpp"
#include "tests/lanes/world.hpp"

namespace ft::test {

/// How often each kind of thing has happened, over all histories.
using Counts = std::map<std::string, std::size_t>;

/// Holds each landing against the policy that trunk had then. It goes by what the simulation's people,
/// models and runners really did, and takes nothing from a note on trust but whose landing it is.
class LandingAudit {
public:
    LandingAudit(World& world, Counts& counts) : world_(&world), counts_(&counts), root_(world.tip()) {}

    std::vector<std::string> branches{""};
    std::set<Oid> approved_by_person;
    std::set<Oid> approved_by_model;
    std::set<Files> passed_at_gate;
    std::map<std::string, IntentId> contest_of_intent;

    /// The check at the gate depends on all but the policy.
    static Files without_policy(Files files) {
        std::erase_if(files, [](const auto& file) { return file.first.starts_with(policy_directory); });
        return files;
    }

    /// Runs a cycle, and checks that it sealed nothing past a pause or a brake that was on throughout.
    void run_cycle() {
        std::map<std::string, Head> before;
        for (const std::string& branch : branches) {
            before[branch] = world_->ledger(branch).head;
        }
        const auto sealed_before = sealed_proposals();
        world_->cycle();
        auto sealed = sealed_proposals();
        for (const auto& [branch, head] : before) {
            for (const NotedProposal& noted : landings_since(head)) {
                sealed[noted.id] = {noted.agent_id, noted.lane, branch};
            }
        }
        for (const auto& [id, proposal] : sealed) {
            if (!sealed_before.contains(id) && proposal.user.starts_with("agent")) {
                const Head after = world_->ledger(proposal.branch).head;
                REQUIRE_FALSE((before.at(proposal.branch).pause && after.pause));
                REQUIRE_FALSE(
                    (is_braked(before.at(proposal.branch), proposal.lane) && is_braked(after, proposal.lane)));
            }
        }
        count_parked();
    }

    /// `is_foreign` tells the commits that the upstream made itself.
    void check_branch(const std::string& branch, const std::function<bool(const Oid&)>& is_foreign) {
        Oid trunk;
        std::set<Oid> originals;
        std::map<IntentId, std::string> winners;
        // Whether this landing or a later one of its batch is a tree that passed.
        bool is_in_tested_batch = false;
        for (Oid id = world_->tip(branch); branch.empty() ? id != root_ : !world_->ledger().is_on_line(id);
             id = parent_of(id)) {
            trunk = branch.empty() ? parent_of(id) : world_->trunk_before(id) ? world_->trunk_before(id) : trunk;
            if (is_foreign(id)) {
                is_in_tested_batch = false;
                ++(*counts_)["adopted"];
                continue;
            }
            const NotedProposal noted = noted_for(id).value();
            REQUIRE(originals.insert(noted.original).second);
            is_in_tested_batch = passed_at_gate.contains(without_policy(world_->files_of(id))) ||
                                 (is_in_tested_batch && was_gated(noted));
            const Files policy = world_->files_of(trunk);
            check_landing(noted, policy, is_in_tested_batch);
            check_generated_file(noted, policy, id);
            (*counts_)["backported"] += noted.backport_of ? 1 : 0;
            (*counts_)[was_gated(noted) ? "tested on a branch" : "untested on a branch"] += branch.empty() ? 0 : 1;
            if (const auto contest = contest_of_intent.find(noted.intent.id); contest != contest_of_intent.end()) {
                REQUIRE(winners.try_emplace(contest->second, noted.id).first->second == noted.id);
                ++(*counts_)["won"];
            }
        }
    }

private:
    struct Sealed {
        std::string user;
        std::string lane;
        std::string branch;
    };

    static bool is_braked(const Head& head, const std::string& lane) {
        return std::ranges::count(head.braked, lane) > 0;
    }

    static bool was_gated(const NotedProposal& noted) {
        return std::ranges::count(noted.checks, "unit", &Evidence::name) > 0;
    }

    [[nodiscard]] Oid parent_of(const Oid& id) const { return read_commit(world_->repository(), id).first_parent(); }

    [[nodiscard]] std::optional<NotedProposal> noted_for(const Oid& id) const {
        Trees trees(world_->repository());
        return lineage_of(id, world_->ledger().head, trees);
    }

    [[nodiscard]] std::vector<NotedProposal> landings_since(const Head& head) const {
        std::vector<NotedProposal> landings;
        for (Oid id = world_->tip(head.branch); id != head.tip; id = parent_of(id)) {
            if (auto noted = noted_for(id)) {
                landings.push_back(std::move(*noted));
            }
        }
        return landings;
    }

    [[nodiscard]] std::map<std::string, Sealed> sealed_proposals() const {
        std::map<std::string, Sealed> sealed;
        for (const auto& [id, live] : world_->writer().proposals()) {
            if (live->is<state::Sealed>()) {
                sealed[to_string(id)] = {live->outcome.pusher.user, live->push ? live->push->lane : "",
                                         world_->writer().branch_of(id)};
            }
        }
        return sealed;
    }

    void count_parked() {
        for (const auto& [id, found] : world_->writer().proposals()) {
            const LiveProposal& live = *found;
            const Branch& branch = world_->writer().branch(world_->writer().branch_of(id))->branch;
            (*counts_)["paused"] += live.is_kept_by(branch.pause) ? 1 : 0;
            (*counts_)["braked"] += live.is_kept_by(branch.brake) ? 1 : 0;
            (*counts_)["waited for a turn"] += live.is_kept_by(branch.turns) ? 1 : 0;
            (*counts_)["waited in line"] +=
                live.is_kept_by(branch.generate) && std::get<state::Parked>(live.state()).notice.contains("goes first")
                    ? 1
                    : 0;
        }
    }

    /// Every pusher makes the lockfile right for its own tree. A revert or a backport may bring one that lines had
    /// merged.
    void check_generated_file(const NotedProposal& noted, const Files& policy, const Oid& id) {
        const auto is_dependency = [](const NotedWrite& written) { return written.path.first_name() == "deps"; };
        if (noted.reverts || noted.backport_of || std::ranges::none_of(noted.write_set, is_dependency) ||
            !policy.contains(policy_file::generate)) {
            return;
        }
        const Files files = world_->files_of(id);
        REQUIRE(files.at("deps.lock") == lock_for(files));
        const bool was_made_again = std::ranges::count(noted.merged, MergeMethod::generated, &NotedMerge::how) > 0;
        REQUIRE((was_made_again || files.at("deps.lock") == world_->files_of(noted.original).at("deps.lock")));
        (*counts_)["generated"] += was_made_again ? 1 : 0;
        (*counts_)["generated and tested"] += was_made_again && was_gated(noted) ? 1 : 0;
    }

    void check_landing(const NotedProposal& noted, const Files& before, bool was_tested) {
        const bool is_revert = static_cast<bool>(noted.reverts);
        // An approval of a revision covers its earlier commits.
        const auto is_by_person = [&](const Decision& made) {
            return made.layer == layer::human && made.approves() && approved_by_person.contains(made.head);
        };
        const bool is_revised =
            !approved_by_person.contains(noted.original) && std::ranges::any_of(noted.decisions, is_by_person);
        const bool has_person = is_revert || is_revised || approved_by_person.contains(noted.original);
        const bool has_model = approved_by_model.contains(noted.original);
        for (const NotedWrite& written : noted.write_set) {
            const std::string_view folder = written.path.first_name();
            CAPTURE(written.path.str());
            REQUIRE((folder != "locked" || !before.contains(policy_file::rule) || is_revert));
            REQUIRE((folder != "guarded" || !before.contains(policy_file::protect) || has_person));
            REQUIRE((folder != "asked" || has_person || noted.backport_of));
            REQUIRE((folder != "risky" || !before.contains(policy_file::models) || has_person || has_model));
            REQUIRE((folder != policy_directory || noted.agent_id == "admin" || has_person));
            REQUIRE((folder == policy_directory || !before.contains(policy_file::gate) || was_tested));
        }
        ++(*counts_)[was_gated(noted) ? "tested" : "untested"];
        (*counts_)["reverted"] += is_revert ? 1 : 0;
        (*counts_)["approved by a person"] += has_person && !is_revert ? 1 : 0;
        (*counts_)["revised"] += is_revised ? 1 : 0;
        (*counts_)["approved by a model"] += has_model ? 1 : 0;
    }

    World* world_;
    Counts* counts_;
    Oid root_;
};

}  // namespace ft::test
