#pragma once

#include <functional>
#include <mutex>

#include "ft/screen.hpp"

namespace ft {

/// Screens one repository's proposals by the policy on its trunk.
class TrunkScreen final : public Screen {
public:
    using AccessCheck = std::function<bool(const Pusher&)>;

    explicit TrunkScreen(AccessCheck has_access) : has_access_(std::move(has_access)) {}

    [[nodiscard]] std::shared_ptr<const Policy> policy_at(const Oid& tree, const Objects& objects) const override;
    [[nodiscard]] bool still_allowed(const Pusher& pusher) const override { return has_access_(pusher); }

private:
    AccessCheck has_access_;
    mutable std::mutex mutex_;
    mutable Entry latest_directory_;
    mutable std::shared_ptr<const Policy> latest_;
};

}  // namespace ft
