#include "lanes/work/claims.hpp"

#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// Each conflict is a notice on two intents.
constexpr std::size_t conflicts_max = 100;

}  // namespace

Claims::Key Claims::key_for(const Claim& claim, const Intent& intent) {
    return {intent.spec.branch + ':' + fold_case(trim(claim.resource)), claim.action == Claim::Action::remove,
            fold_case(trim(claim.shape))};
}

void Claims::add(const Intent& intent) {
    for (const Claim& claim : intent.spec.claims) {
        by_key_[key_for(claim, intent)].insert(intent.id);
    }
}

void Claims::remove(const Intent& intent) {
    for (const Claim& claim : intent.spec.claims) {
        const auto group = by_key_.find(key_for(claim, intent));
        if (group != by_key_.end() && group->second.erase(intent.id) > 0 && group->second.empty()) {
            by_key_.erase(group);
        }
    }
}

std::map<IntentId, std::string> Claims::against(const Intent& intent) const {
    std::map<IntentId, std::string> found;
    for (const Claim& claim : intent.spec.claims) {
        collect(claim, false, intent, found);
        collect(claim, true, intent, found);
    }
    return found;
}

void Claims::collect(const Claim& claim, bool removers, const Intent& intent,
                     std::map<IntentId, std::string>& found) const {
    const auto [resource, removes, shape] = key_for(claim, intent);
    if (removes == removers && shape.empty()) {
        return;
    }
    for (auto group = by_key_.lower_bound({resource, removers, {}}); group != by_key_.end(); ++group) {
        const auto& [their_resource, they_remove, their_shape] = group->first;
        if (their_resource != resource || they_remove != removers) {
            return;
        }
        if (removes == they_remove && (their_shape.empty() || their_shape == shape)) {
            continue;
        }
        for (const IntentId other : group->second) {
            if (found.size() == conflicts_max) {
                return;
            }
            if (other != intent.id) {
                found.emplace(other, claim.resource);
            }
        }
    }
}

}  // namespace ft
