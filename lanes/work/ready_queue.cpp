#include "lanes/work/ready_queue.hpp"

#include "lanes/work/aim.hpp"

namespace ft {
namespace {

// A point of priority is worth about one task's time, so that low priority is slow but never starved.
constexpr std::chrono::minutes age_per_priority{5};

}  // namespace

void ReadyQueue::add(const Intent& intent) {
    Entry entry{{intent.created - age_per_priority * intent.aim.priority, intent.id}, paths_of(intent.aim), {}};
    if (!entry.paths.empty()) {
        entry.group = entry.paths.front();
    }
    file(entry);
    entries_.emplace(intent.id, std::move(entry));
}

void ReadyQueue::remove(IntentId id) {
    if (const auto node = entries_.extract(id)) {
        unfile(node.mapped());
    }
}

void ReadyQueue::block(std::span<const Path> paths, IntentId lease) {
    leased_.add(paths, lease);
    for (const Path& path : paths) {
        hide(path);
    }
}

void ReadyQueue::unblock(std::span<const Path> paths, IntentId lease) {
    leased_.remove(paths, lease);
    for (const Path& path : paths) {
        show(path);
    }
}

std::optional<std::pair<Path, IntentId>> ReadyQueue::obstacle(std::span<const Path> paths) const {
    std::optional<std::pair<Path, IntentId>> found;
    std::ignore = leased_.any_overlap(paths, [&](const Path& path, IntentId lease) {
        found.emplace(path, lease);
        return true;
    });
    return found;
}

IntentId ReadyQueue::best() {
    while (!firsts_.empty()) {
        const IntentId id = firsts_.begin()->second;
        Entry& entry = entries_.at(id);
        const auto in_the_way = obstacle(entry.paths);
        if (!in_the_way) {
            return id;
        }
        unfile(entry);
        entry.group = in_the_way->first;
        file(entry);
    }
    return IntentId::none;
}

void ReadyQueue::file(const Entry& entry) {
    hide(entry.group);
    groups_[entry.group].insert(entry.rank);
    show(entry.group);
}

void ReadyQueue::unfile(const Entry& entry) {
    hide(entry.group);
    const auto group = groups_.find(entry.group);
    group->second.erase(entry.rank);
    if (group->second.empty()) {
        groups_.erase(group);
    }
    show(entry.group);
}

void ReadyQueue::hide(const GroupKey& key) {
    if (const auto group = groups_.find(key); group != groups_.end()) {
        firsts_.erase(*group->second.begin());
    }
}

void ReadyQueue::show(const GroupKey& key) {
    if (const auto group = groups_.find(key); group != groups_.end() && !(key && leased_.has_exactly(*key))) {
        firsts_.insert(*group->second.begin());
    }
}

}  // namespace ft
