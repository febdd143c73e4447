#include "gitd/store/recent_rows.hpp"

#include <utility>

namespace ft {
namespace {

// Larger rows are held proposals and lists of events, which are seldom read again.
constexpr std::size_t row_bytes_max = 2048;
constexpr std::size_t bookkeeping_bytes = 112;

}  // namespace

std::optional<std::string> RecentRows::find(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    for (const Rows* rows : {&newer_, &older_}) {
        if (const auto found = rows->find(key); found != rows->end()) {
            return found->second;
        }
    }
    return std::nullopt;
}

void RecentRows::written(std::string key, std::optional<std::string> value) {
    Rows dropped;  // Freed after the lock is released.
    const std::scoped_lock lock(mutex_);
    if (!value || value->size() > row_bytes_max) {
        newer_.erase(key);
        older_.erase(key);
        return;
    }
    newer_bytes_ += key.size() + value->size() + bookkeeping_bytes;
    newer_.insert_or_assign(std::move(key), std::move(*value));
    if (newer_bytes_ > bytes_max_ / 2) {
        dropped = std::exchange(older_, std::exchange(newer_, Rows(newer_.size())));
        newer_bytes_ = 0;
    }
}

void RecentRows::clear() {
    const std::scoped_lock lock(mutex_);
    newer_.clear();
    older_.clear();
    newer_bytes_ = 0;
}

}  // namespace ft
