#pragma once

#include <functional>
#include <mutex>
#include <set>

#include "gitd/store/git_store.hpp"

namespace ft {

/// Asked now and then during long work; true gives the work up.
using Abandon = std::function<bool()>;

/// Keeps one repository's packs few and small. Neither job blocks a landing: each writes a new pack beside the old
/// ones and only then retires those. The two can run at once.
///
/// A pack that the server wrote is *fresh*; one that git wrote, which has a `.rev` file, is *settled*.
class Repacker {
public:
    Repacker(GitStore& store, fs::path scratch) : store_(&store), scratch_(std::move(scratch)) {}

    [[nodiscard]] bool worth_joining() const;
    /// Joins the smallest fresh packs end to end. It costs little more than copying them.
    void join(const Abandon& abandon);

    /// While the repository is busy, only too many packs are a reason.
    [[nodiscard]] bool worth_settling(bool quiet) const;
    /// Has git pack the fresh packs and the smaller settled ones anew, finding deltas between them.
    void settle(const Abandon& abandon);

    /// Waits for both jobs, and keeps every pack where it is for as long as the lock is held.
    [[nodiscard]] auto pause() { return std::scoped_lock(join_mutex_, settle_mutex_); }

private:
    using Packs = DiskObjects::Packs;

    [[nodiscard]] Packs packs_of(bool settled) const;
    void set_settling(const Packs& packs);
    void replace(const Packs& old_packs, const fs::path& new_pack);

    GitStore* store_;
    fs::path scratch_;
    std::mutex join_mutex_;
    std::mutex settle_mutex_;
    mutable std::mutex mutex_;
    std::set<fs::path> settling_;
    /// Fresh packs share objects, as they do after a crash in the middle of a join. Only git can keep each once.
    std::atomic<bool> overlapping_{false};
};

}  // namespace ft
