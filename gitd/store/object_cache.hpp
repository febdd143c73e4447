#pragma once

#include "ft/hash_map.hpp"
#include "ft/objects.hpp"

namespace ft {

/// The objects that were used lately, across all repositories. Safe to call from any thread.
/// Each repository sees only what it put there itself.
class ObjectCache {
public:
    explicit ObjectCache(std::size_t bytes_max) : bytes_max_(bytes_max), objects_(bytes_max) {}

    [[nodiscard]] ObjectPtr find(std::uint64_t repository, const Oid& id) {
        return objects_.find(Key(repository, id)).value_or(nullptr);
    }

    void add(std::uint64_t repository, const Oid& id, ObjectPtr object) {
        // One large file must not push out all the trees.
        if (const std::size_t bytes = object->memory_bytes(); bytes <= bytes_max_ / 8) {
            objects_.put({repository, id}, std::move(object), bytes);
        }
    }

private:
    using Key = std::pair<std::uint64_t, Oid>;
    struct KeyHash {
        std::size_t operator()(const Key& key) const noexcept { return std::hash<Oid>{}(key.second) + key.first; }
    };

    std::size_t bytes_max_;
    RecentMap<Key, ObjectPtr, KeyHash> objects_;
};

}  // namespace ft
