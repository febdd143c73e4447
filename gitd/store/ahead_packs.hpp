#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "ft/journal.hpp"
#include "gitd/os/files.hpp"

namespace ft {

/// A push's large files as a pack, written and synced outside the repository on the push's own thread. The record that
/// brings them then only has it renamed, so no other push waits while they are compressed and journaled.
class AheadPack {
public:
    /// Those of `pushed` that are worth it, if any. `repository` has the versions that they replace.
    [[nodiscard]] static std::vector<NewObject> large_files_of(const ObjectSet& pushed, const Objects& repository);

    AheadPack(std::span<const NewObject> files, const fs::path& scratch);

    [[nodiscard]] const fs::path& pack() const { return pack_; }
    [[nodiscard]] const HashSet<Oid>& ids() const { return ids_; }

private:
    ScratchDirectory directory_;
    HashSet<Oid> ids_;
    fs::path pack_;
};

using AheadPackPtr = std::shared_ptr<const AheadPack>;

struct TakenPacks {
    std::vector<AheadPackPtr> packs;
    HashSet<Oid> ids;  ///< Of all their objects.
};

/// The packs that one repository's pushes have written ahead. Safe to call from any thread.
class AheadPacks {
public:
    /// It is on offer for as long as its push keeps it. After that, its files go through the journal like any others.
    void offer(const AheadPackPtr& pack);

    /// Takes each pack that has nothing but objects of one of `moves`. Any other must stay out of the repository.
    [[nodiscard]] TakenPacks take_for(std::span<const RefMove> moves);

private:
    std::mutex mutex_;
    std::vector<std::weak_ptr<const AheadPack>> offered_;
};

}  // namespace ft
