#pragma once

#include <functional>
#include <mutex>

#include "ft/screen.hpp"

namespace ft {

class TrunkPolicy;

/// Screens one repository's proposals by the policy on its trunk.
class TrunkScreen final : public Screen {
public:
    using AccessCheck = std::function<bool(const Pusher&)>;

    explicit TrunkScreen(AccessCheck has_access, bool has_models = false)
        : has_access_(std::move(has_access)), has_models_(has_models) {}

    [[nodiscard]] std::shared_ptr<const Policy> policy_at(const Oid& tree, const Objects& objects) const override;
    [[nodiscard]] bool still_allowed(const Pusher& pusher) const override { return has_access_(pusher); }
    [[nodiscard]] bool has_models() const override { return has_models_; }

    [[nodiscard]] std::shared_ptr<const TrunkPolicy> trunk_policy_at(const Oid& tree, const Objects& objects) const;

private:
    struct Known {
        Entry directory;
        Entry owners;  ///< The file, if the policy asks for it.
        std::shared_ptr<const TrunkPolicy> policy;
    };

    AccessCheck has_access_;
    bool has_models_;
    mutable std::mutex mutex_;
    mutable Known latest_;
    mutable Known earlier_;  ///< Lanes ask for the old policy for a moment after it has changed.
};

}  // namespace ft
