#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "ft/journal.hpp"
#include "gitd/wire/pack_entry.hpp"

namespace ft {

/// A `RefMove` as the journal has it.
struct EncodedMove {
    RefUpdate update;
    std::vector<PackEntry> entries;
    std::vector<Oid> borrowed;
    bool has_own_pack = false;  ///< Some of its objects came into the repository just before, and have no entry.

    static auto fields(auto& self) { return std::tie(self.update, self.entries, self.borrowed, self.has_own_pack); }
};

using MovePtr = std::shared_ptr<const EncodedMove>;

/// The latest moves of a ref that only goes forward, so that a fetch can be answered with bytes that are ready.
/// Safe to call from any thread.
class MoveLog {
public:
    void add(MovePtr move);
    void clear();

    /// The moves that lead to `want` from the latest of `haves`, oldest first. None unless the log spans the two.
    [[nodiscard]] std::optional<std::vector<MovePtr>> between(std::span<const Oid> haves, const Oid& want) const;

private:
    mutable std::mutex mutex_;
    std::deque<MovePtr> moves_;
    /// For each tip, how many moves had been added when the ref was there.
    std::unordered_map<Oid, std::uint64_t> positions_;
    std::uint64_t dropped_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace ft
