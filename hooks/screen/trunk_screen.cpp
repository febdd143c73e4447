#include "hooks/screen/trunk_screen.hpp"

#include "hooks/screen/trunk_policy.hpp"

namespace ft {

std::shared_ptr<const Policy> TrunkScreen::policy_at(const Oid& tree, const Objects& objects) const {
    return trunk_policy_at(tree, objects);
}

std::shared_ptr<const TrunkPolicy> TrunkScreen::trunk_policy_at(const Oid& tree, const Objects& objects) const {
    Trees trees(objects);
    const Entry directory = trees.at(tree).find(policy_directory);
    const std::scoped_lock lock(mutex_);
    const auto fits = [&](const Known& known) {
        return known.policy && directory == known.directory &&
               (!known.policy->has_owners() || CodeOwners::find(trees, tree) == known.owners);
    };
    if (fits(latest_)) {
        return latest_.policy;
    }
    std::swap(latest_, earlier_);
    if (!fits(latest_)) {
        auto settings = read_policy(trees, directory);
        const Entry owners = settings && settings->owners ? CodeOwners::find(trees, tree) : Entry{};
        latest_ = {directory, owners,
                   std::make_shared<TrunkPolicy>(std::move(settings), CodeOwners::read(objects, owners))};
    }
    return latest_.policy;
}

}  // namespace ft
