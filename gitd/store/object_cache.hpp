#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

#include "ft/objects.hpp"

namespace ft {

/// The objects that were used most recently, across all repositories. Safe to call from any thread.
/// Each repository sees only what it put there itself.
class ObjectCache {
public:
    explicit ObjectCache(std::size_t bytes_max) : bytes_max_(bytes_max) {}

    [[nodiscard]] ObjectPtr find(std::uint64_t repository, const Oid& id);
    void add(std::uint64_t repository, const Oid& id, ObjectPtr object);

private:
    using Key = std::pair<std::uint64_t, Oid>;
    struct KeyHash {
        std::size_t operator()(const Key& key) const noexcept { return std::hash<Oid>{}(key.second) + key.first; }
    };
    using Order = std::list<std::pair<Key, ObjectPtr>>;

    std::size_t bytes_max_;
    std::mutex mutex_;
    Order newest_first_;
    std::unordered_map<Key, Order::iterator, KeyHash> places_;
    std::size_t bytes_ = 0;
};

}  // namespace ft
