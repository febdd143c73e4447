#pragma once

#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

namespace ft {

/// Hashes a string and a view of it alike, so that a lookup needs no copy.
struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const noexcept { return std::hash<std::string_view>{}(text); }
};

/// For maps on a landing's path: a miss reads one cache line, where the standard map follows several pointers.
/// An insertion moves the elements, so keep no reference across one.
template <typename Key, typename Value, typename Hash = std::hash<Key>>
using HashMap = boost::unordered_flat_map<Key, Value, Hash, std::equal_to<>>;
template <typename Key, typename Hash = std::hash<Key>>
using HashSet = boost::unordered_flat_set<Key, Hash, std::equal_to<>>;

/// A cache of what was put or found lately. It has a newer and an older half, and drops the older when the newer is
/// full. Safe to call from any thread.
template <typename Key, typename Value, typename Hash = std::hash<Key>>
class RecentMap {
public:
    explicit RecentMap(std::size_t bytes_max) : bytes_max_(bytes_max) {}

    template <typename Sought>
    [[nodiscard]] std::optional<Value> find(const Sought& key) {
        Half dropped;  // Freed after the lock is released.
        const std::scoped_lock lock(mutex_);
        if (const auto found = newer_.find(key); found != newer_.end()) {
            return found->second.value;
        }
        const auto found = older_.find(key);
        if (found == older_.end()) {
            return std::nullopt;
        }
        Value value = found->second.value;
        dropped = add(found->first, std::move(found->second));
        return value;
    }

    /// `bytes` is the memory that the entry takes beyond its place in the table.
    void put(Key key, Value value, std::size_t bytes) {
        Half dropped;
        const std::scoped_lock lock(mutex_);
        dropped = add(std::move(key), {std::move(value), bytes + 2 * sizeof(typename Half::value_type)});
    }

    void erase(const Key& key) {
        const std::scoped_lock lock(mutex_);
        newer_.erase(key);
        older_.erase(key);
    }

    void clear() {
        const std::scoped_lock lock(mutex_);
        newer_ = older_ = {};
        newer_bytes_ = 0;
    }

private:
    struct Held {
        Value value;
        std::size_t bytes = 0;
    };
    using Half = HashMap<Key, Held, Hash>;

    /// Returns the half that has to go, if any. What the older half has under `key` is hidden from now on.
    [[nodiscard]] Half add(Key key, Held held) {
        newer_bytes_ += held.bytes;
        newer_.insert_or_assign(std::move(key), std::move(held));
        if (newer_bytes_ <= bytes_max_ / 2) {
            return {};
        }
        newer_bytes_ = 0;
        return std::exchange(older_, std::exchange(newer_, Half(newer_.size())));
    }

    std::size_t bytes_max_;
    std::mutex mutex_;
    Half newer_;
    Half older_;
    std::size_t newer_bytes_ = 0;
};

}  // namespace ft
