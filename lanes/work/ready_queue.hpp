#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "ft/intent.hpp"
#include "lanes/work/path_index.hpp"

namespace ft {

/// The open intents in the order of taking, and the leased paths that keep some of them back.
///
/// Each intent is filed under a path: at first one of its own, and later the one at which a lease was found in its
/// way. A lease closes whole groups, so a take does not walk past what is kept back.
class ReadyQueue {
public:
    void add(const Intent& intent);
    /// Does nothing if `id` is not there.
    void remove(IntentId id);

    void block(std::span<const Path> paths, IntentId lease);
    void unblock(std::span<const Path> paths, IntentId lease);

    /// A leased path that overlaps one of `paths`, and the intent that holds it.
    [[nodiscard]] std::optional<std::pair<Path, IntentId>> obstacle(std::span<const Path> paths) const;

    /// The first by priority plus age that no lease is in the way of, or none.
    [[nodiscard]] IntentId best();

    /// Priority plus age, as the time at which an intent of priority 0 would have had to be declared.
    using Rank = std::pair<Time, IntentId>;
    [[nodiscard]] static Rank rank_of(const Intent& intent);

private:
    /// What closes a group: nothing, a lease on exactly its path, or also one on anything inside it.
    enum class Closer { nothing, exact, within };
    using GroupKey = std::pair<Closer, Path>;

    struct Entry {
        Rank rank;
        std::vector<Path> paths;
        GroupKey group;
    };

    void file(const Entry& entry);
    void unfile(const Entry& entry);
    /// Each change to a group stands between these two.
    void hide(const GroupKey& key);
    void show(const GroupKey& key);
    /// Opens or closes the groups that a lease on `paths` bears on.
    void refresh(std::span<const Path> paths);

    std::unordered_map<IntentId, Entry> entries_;
    std::map<GroupKey, std::set<Rank>> groups_;
    /// The first of each group that is not closed.
    std::set<Rank> firsts_;
    PathIndex<IntentId> leased_;
};

}  // namespace ft
