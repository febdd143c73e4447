#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "ft/journal.hpp"
#include "gitd/store/ref_files.hpp"

namespace ft {

/// Keeps trunk's compare-and-swap honest against other programs that write to the repository on disk. It holds git's
/// lock on trunk from before a move is journaled until that move is on disk. Safe to call from any thread.
class TrunkGuard {
public:
    TrunkGuard(const RefFiles& files, std::string trunk_ref) : files_(&files), trunk_ref_(std::move(trunk_ref)) {}

    /// Lets one move be journaled, unless the disk has trunk somewhere else. Each claim ends with `release`.
    [[nodiscard]] Result<void> claim(const RefUpdate& update);
    /// Claims for a move that is in the journal already.
    void claim_recovered();
    void release(std::size_t claims);

    /// Writes the last of `updates`, which are claimed and in order, unless the disk has trunk where none of them had
    /// it.
    void write(std::span<const RefUpdate> updates);

    /// Where the disk has trunk, if something else has moved it from `tip`.
    [[nodiscard]] std::optional<Oid> moved_from(const Oid& tip);

private:
    void note_moved(const Oid& on_disk);

    const RefFiles* files_;
    std::string trunk_ref_;
    std::mutex mutex_;
    std::size_t claims_ = 0;
    bool locked_ = false;
    std::optional<Oid> moved_to_;
};

}  // namespace ft
