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
    if (!latest_.policy || directory != latest_.directory) {
        std::swap(latest_, earlier_);
    }
    if (!latest_.policy || directory != latest_.directory) {
        latest_ = {directory, std::make_shared<TrunkPolicy>(read_policy(trees, directory))};
    }
    return latest_.policy;
}

}  // namespace ft
