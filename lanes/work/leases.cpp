#include "lanes/work/leases.hpp"

#include "lanes/work/intent_spec.hpp"

namespace ft {

Leases::~Leases() {
    for (const auto& [id, lease] : leases_) {
        activity_->forget(lease.holder);
    }
}

void Leases::update(const Intent& intent, Time now) {
    if (intent.state != Intent::State::taken) {
        drop(intent.id);
        return;
    }
    // In this order, an edit by someone else does not count as word from the holder.
    activity_->follow(intent.holder.id, now);
    drop(intent.id);
    const Lease& lease = leases_[intent.id] = {intent.holder.id, leased_by(intent.spec), {}};
    held_.add(lease.paths, intent.id);
    judge(intent.id, now);
}

void Leases::drop(IntentId id) {
    if (const auto node = leases_.extract(id)) {
        const Lease& lease = node.mapped();
        queue_->unblock(lease.paths, id);
        held_.remove(lease.paths, id);
        due_.erase({lease.due, id});
        faded_.erase(id);
        activity_->forget(lease.holder);
    }
}

void Leases::set_rules(const LeaseRules& rules, Time now) {
    if (std::exchange(rules_, rules).silence != rules.silence) {
        for (const auto& [id, lease] : leases_) {
            judge(id, now);
        }
    }
}

void Leases::judge(IntentId id, Time now) {
    Lease& lease = leases_.at(id);
    // Even with leases off, an intent must not stay with an agent that has died.
    const auto silence = are_on() ? rules_.silence : LeaseRules::silence_default;
    const Time heard = activity_->last_heard(lease.holder, now - silence);
    const bool is_fresh = now < heard + silence;
    due_.erase({lease.due, id});
    lease.due = heard + (is_fresh ? silence : 2 * silence);
    due_.emplace(lease.due, id);
    if (is_fresh) {
        faded_.erase(id);
    } else {
        faded_.insert(id);
    }
    if (is_fresh && are_on()) {
        queue_->block(lease.paths, id);
    } else {
        queue_->unblock(lease.paths, id);
    }
}

std::vector<IntentId> Leases::review(Time now, bool someone_is_back) {
    std::set<IntentId> to_judge = someone_is_back ? faded_ : std::set<IntentId>{};
    for (auto due = due_.begin(); due != due_.end() && due->first <= now; ++due) {
        to_judge.insert(due->second);
    }
    std::vector<IntentId> ended;
    for (const IntentId id : to_judge) {
        judge(id, now);
        if (leases_.at(id).due <= now) {
            ended.push_back(id);
        }
    }
    return ended;
}

void Leases::prolong(IntentId id, Time now) {
    Lease& lease = leases_.at(id);
    due_.erase({lease.due, id});
    lease.due = now + (are_on() ? rules_.silence : LeaseRules::silence_default);
    due_.emplace(lease.due, id);
}

std::optional<Time> Leases::next_due() const {
    return due_.empty() ? std::nullopt : std::optional(due_.begin()->first);
}

std::optional<Time> Leases::fades(IntentId id) const {
    const auto found = leases_.find(id);
    if (found == leases_.end() || !are_on()) {
        return std::nullopt;
    }
    return activity_->last_heard(found->second.holder) + rules_.silence;
}

std::set<IntentId> Leases::covering(std::span<const Path> paths) const {
    return are_on() ? held_.owners_of(paths) : std::set<IntentId>{};
}

}  // namespace ft
