#include "lanes/work/ready_queue.hpp"

#include "lanes/work/intent_spec.hpp"

namespace ft {
namespace {

// A point of priority is worth about one task's time, so that low priority is slow but never starved.
constexpr std::chrono::minutes age_per_priority{5};

}  // namespace

ReadyQueue::Rank ReadyQueue::rank_of(const Intent& intent) {
    return {intent.created - age_per_priority * intent.spec.priority, intent.id};
}

void ReadyQueue::add(const Intent& intent) {
    Entry entry{rank_of(intent), leased_by(intent.spec), {}};
    if (!entry.paths.empty()) {
        entry.group = {ClosedBy::within, entry.paths.front()};
    }
    add_to_group(entry);
    entries_.emplace(intent.id, std::move(entry));
}

void ReadyQueue::remove(IntentId id) {
    if (const auto node = entries_.extract(id)) {
        remove_from_group(node.mapped());
    }
}

void ReadyQueue::block(std::span<const Path> paths, IntentId lease) {
    leased_.add(paths, lease);
    refresh(paths);
}

void ReadyQueue::unblock(std::span<const Path> paths, IntentId lease) {
    leased_.remove(paths, lease);
    refresh(paths);
}

void ReadyQueue::refresh(std::span<const Path> paths) {
    const auto look_again = [this](const GroupKey& key) {
        unlist_first(key);
        list_first(key);
    };
    for (Path path : paths) {
        look_again({ClosedBy::exact, path});
        for (look_again({ClosedBy::within, path}); !path.is_root(); look_again({ClosedBy::within, path})) {
            path = path.parent();
        }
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
        const Path& leased = in_the_way->first;
        const Path& own = *std::ranges::find_if(entry.paths, [&](const Path& path) { return overlap(path, leased); });
        remove_from_group(entry);
        // The intent is filed under the outer of the two paths, so that it stays put while leases come and go inside a
        // directory that it names.
        entry.group = own.str().size() <= leased.str().size() ? GroupKey(ClosedBy::within, own)
                                                              : GroupKey(ClosedBy::exact, leased);
        add_to_group(entry);
    }
    return IntentId::none;
}

void ReadyQueue::add_to_group(const Entry& entry) {
    unlist_first(entry.group);
    groups_[entry.group].insert(entry.rank);
    list_first(entry.group);
}

void ReadyQueue::remove_from_group(const Entry& entry) {
    unlist_first(entry.group);
    const auto group = groups_.find(entry.group);
    group->second.erase(entry.rank);
    if (group->second.empty()) {
        groups_.erase(group);
    }
    list_first(entry.group);
}

void ReadyQueue::unlist_first(const GroupKey& key) {
    if (const auto group = groups_.find(key); group != groups_.end()) {
        firsts_.erase(*group->second.begin());
    }
}

void ReadyQueue::list_first(const GroupKey& key) {
    const auto group = groups_.find(key);
    const auto& [closed_by, path] = key;
    if (group != groups_.end() && !(closed_by == ClosedBy::exact && leased_.has_exactly(path)) &&
        !(closed_by == ClosedBy::within && leased_.has_within(path))) {
        firsts_.insert(*group->second.begin());
    }
}

}  // namespace ft
