#include "lanes/writer/loaded_branches.hpp"

#include <ranges>

#include "lanes/writer/cycle_steps.hpp"

namespace ft {
namespace {

// A branch that has just had work is likely to have more, and loading it again would lose its index of words.
constexpr std::chrono::minutes idle_branch_kept_for{1};

}  // namespace

LoadedBranches::LoadedBranches(const Context& context, const Head& head, RepositoryState& shared)
    : context_(&context), head_(&head), shared_(&shared) {
    load_afresh();
}

void LoadedBranches::load_afresh() {
    // If reading fails, the writer must still have a trunk.
    ByName fresh;
    fresh.try_emplace({}, *context_, *head_, *shared_);
    for (const BranchHead& branch : Ledger(*context_->state, *head_).branch_heads()) {
        if (branch.is_busy) {
            fresh.try_emplace(branch.branch, context_->for_branch(), head_->on(branch), *shared_);
        }
    }
    by_name_ = std::move(fresh);
    if (is_closing_) {
        close();
    }
}

LoadedBranch* LoadedBranches::find(const std::string& name) {
    if (const auto found = by_name_.find(name); found != by_name_.end()) {
        return &found->second;
    }
    const auto stored = Ledger(*context_->state, *head_).branch_head(name);
    if (!stored) {
        return nullptr;
    }
    LoadedBranch& loaded =
        by_name_.try_emplace(name, context_->for_branch(), head_->on(*stored), *shared_).first->second;
    if (is_closing_) {
        loaded.branch.lifecycle.close();
    }
    return &loaded;
}

std::optional<Time> LoadedBranches::next_due(const LoadedBranch& loaded) const {
    const bool is_trunk = loaded.head.is_trunk();
    if (loaded.is_woken || loaded.has_callers() || (is_trunk && shared_->intents.has_calls())) {
        return Time{};
    }
    return earliest(next_cycle_due(loaded.branch, Ledger(*context_->state, head_->on(loaded.head))),
                    is_trunk ? shared_->intents.next_due() : std::nullopt);
}

LoadedBranch& LoadedBranches::take_turn() {
    auto next = by_name_.upper_bound(served_last_);
    for (std::size_t left = by_name_.size(); left > 0 && by_name_.size() > 1; --left, ++next) {
        next = next == by_name_.end() ? by_name_.begin() : next;
        if (next_due(next->second).value_or(Time::max()) <= context_->clock->now()) {
            served_last_ = next->first;
            return next->second;
        }
    }
    return trunk();
}

bool LoadedBranches::is_busy(const LoadedBranch& loaded, Cycle& cycle) const {
    const Branch& branch = loaded.branch;
    return !branch.lifecycle.table().all().empty() || !branch.contests.contests().all().empty() ||
           branch.upstream.outbox().has_own_operation() || next_cycle_due(branch, cycle.ledger()) ||
           std::ranges::count(shared_->runs.under_way() | std::views::values, loaded.head.branch, &Run::branch) > 0;
}

void LoadedBranches::unload_idle() {
    std::erase_if(by_name_, [this](const auto& entry) {
        const LoadedBranch& loaded = entry.second;
        return !loaded.head.is_trunk() && !loaded.head.is_busy && !next_due(loaded) &&
               loaded.used + idle_branch_kept_for < context_->clock->now();
    });
}

void LoadedBranches::close() {
    is_closing_ = true;
    for (auto& [name, loaded] : by_name_) {
        loaded.branch.lifecycle.close();
    }
}

}  // namespace ft
