#pragma once

#include <map>
#include <set>
#include <string>

#include "lanes/upstream/bring_back.hpp"
#include "lanes/upstream/pull_state.hpp"
#include "tests/lanes/world.hpp"

namespace ft::test {

/// Another host, where people also push past FastTrunk.
class PretendUpstream {
public:
    enum class Mishap { none, loses_answer, loses_push, is_down, refuses };

    explicit PretendUpstream(World& world) : world_(&world), tips_{{"", world.tip()}} {}

    /// A protected branch is here only once the server has pushed it.
    [[nodiscard]] Oid tip(const std::string& branch = {}) const {
        return tips_.contains(branch) ? tips_.at(branch) : Oid{};
    }
    [[nodiscard]] bool has_made(const Oid& commit) const { return own_.contains(commit); }
    void commit(const Files& files, const std::string& branch = {}) {
        own_.insert(tips_.at(branch) = world_->change(files, tip(branch)));
    }

    [[nodiscard]] UpstreamReport carry_out(const UpstreamOperation& operation, Mishap mishap) {
        using enum UpstreamReport::PushResult;
        using enum UpstreamOperation::Kind;
        const Error problem{ErrorKind::busy, "the upstream failed"};
        if (mishap == Mishap::is_down) {
            return {.problem = problem};
        }
        Oid& tip = tips_.try_emplace(operation.branch, operation.trunk).first->second;
        if (operation.kind == bring_back && operation.trunk == tip && mishap != Mishap::loses_push) {
            take_merge_of(operation.main);
        }
        if (operation.trunk != tip || operation.kind == fetch || operation.kind == bring_back) {
            return mishap == Mishap::loses_answer ? UpstreamReport{.problem = problem} : report_on(tip);
        }
        if (mishap == Mishap::loses_push || mishap == Mishap::refuses) {
            return {.push_result = mishap == Mishap::refuses ? refused : unknown, .problem = problem};
        }
        world_->share(operation.objects);
        for (const PushedRef& ref : operation.refs) {
            (operation.kind == push_cycle ? tip : followers_[ref.name]) = ref.to;
        }
        if (mishap == Mishap::loses_answer) {
            return {.push_result = unknown, .problem = problem};
        }
        UpstreamReport report = operation.kind == push_cycle ? UpstreamReport{} : report_on(tip);
        report.push_result = taken;
        return report;
    }

private:
    void take_merge_of(const Oid& main) {
        if (const Ledger ledger = world_->ledger(); ledger.head.tip == tip() && pull_state(ledger).brought != main) {
            const MadeCommit merge = bring_back(main, ledger, world_->context());
            world_->share(merge.objects);
            tips_[""] = merge.id;
        }
    }

    [[nodiscard]] UpstreamReport report_on(const Oid& tip) {
        world_->fetch(tip);
        UpstreamReport report{.tip = tip};
        for (const auto& [name, id] : followers_) {
            report.followers.push_back({name, id});
        }
        return report;
    }

    World* world_;
    std::map<std::string, Oid> tips_;
    std::set<Oid> own_;
    std::map<std::string, Oid> followers_;
};

}  // namespace ft::test
