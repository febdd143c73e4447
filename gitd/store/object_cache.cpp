#include "gitd/store/object_cache.hpp"

namespace ft {
namespace {

std::size_t cost_of(const Object& object) {
    constexpr std::size_t bookkeeping_bytes = 224;
    return object.data.capacity() + bookkeeping_bytes;
}

}  // namespace

ObjectPtr ObjectCache::find(std::uint64_t repository, const Oid& id) {
    const std::scoped_lock lock(mutex_);
    const auto place = places_.find({repository, id});
    if (place == places_.end()) {
        return nullptr;
    }
    newest_first_.splice(newest_first_.begin(), newest_first_, place->second);
    return place->second->second;
}

void ObjectCache::add(std::uint64_t repository, const Oid& id, ObjectPtr object) {
    // One large file must not push out all the trees.
    if (cost_of(*object) > bytes_max_ / 8) {
        return;
    }
    Order evicted;  // Freed after the lock is released.
    const std::scoped_lock lock(mutex_);
    const auto [place, is_new] = places_.try_emplace({repository, id});
    if (!is_new) {
        return;
    }
    bytes_ += cost_of(*object);
    place->second = newest_first_.emplace(newest_first_.begin(), place->first, std::move(object));
    while (bytes_ > bytes_max_) {
        bytes_ -= cost_of(*newest_first_.back().second);
        places_.erase(newest_first_.back().first);
        evicted.splice(evicted.end(), newest_first_, std::prev(newest_first_.end()));
    }
}

}  // namespace ft
