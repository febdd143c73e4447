#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "ft/clock.hpp"

namespace ft {

/// Holds each user to a number of pushes a second, with up to a second's worth at once. Safe to call from any thread.
class PushRates {
public:
    [[nodiscard]] bool admit(const std::string& user, Time now, std::uint64_t per_second) {
        const auto most = static_cast<double>(per_second);
        const std::scoped_lock lock(mutex_);
        Bucket& bucket = buckets_.try_emplace(user, Bucket{most, now}).first->second;
        const double waited_seconds = std::max(0.0, std::chrono::duration<double>(now - bucket.filled).count());
        bucket = {std::min(most, bucket.pushes + waited_seconds * most), now};
        const bool admitted = bucket.pushes >= 1;
        bucket.pushes -= admitted ? 1 : 0;
        return admitted;
    }

private:
    struct Bucket {
        double pushes;
        Time filled;
    };

    std::mutex mutex_;
    std::unordered_map<std::string, Bucket> buckets_;
};

}  // namespace ft
