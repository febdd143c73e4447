#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "ft/oid.hpp"

namespace ft {

/// The trunk tips that each pusher was last shown, and so most likely has. It only saves sending objects again, so it
/// is kept in memory and may forget. Safe to call from any thread.
class ShownTips {
public:
    void note(const std::string& pusher, const Oid& tip) {
        const std::scoped_lock lock(mutex_);
        if (tips_.size() >= pushers_max) {
            tips_.clear();
        }
        std::vector<Oid>& tips = tips_[pusher];
        if (tip && std::ranges::find(tips, tip) == tips.end()) {
            tips.insert(tips.begin(), tip);
            tips.resize(std::min(tips.size(), tips_max));
        }
    }

    [[nodiscard]] std::vector<Oid> of(const std::string& pusher) const {
        const std::scoped_lock lock(mutex_);
        const auto found = tips_.find(pusher);
        return found == tips_.end() ? std::vector<Oid>{} : found->second;
    }

private:
    static constexpr std::size_t pushers_max = 20'000;
    static constexpr std::size_t tips_max = 4;

    mutable std::mutex mutex_;
    std::unordered_map<std::string, std::vector<Oid>> tips_;
};

}  // namespace ft
