#include "gitd/store/move_log.hpp"

#include "ft/limits.hpp"

namespace ft {
namespace {

// A few thousand small landings. A client that is further behind gets a better packed answer from git.
constexpr std::size_t log_bytes_max = 4 * mebibyte;

std::size_t cost_of(const EncodedMove& move) {
    std::size_t bytes = sizeof move + move.borrowed.size() * sizeof(Oid);
    for (const PackEntry& entry : move.entries) {
        bytes += sizeof entry + entry.deflated.capacity();
    }
    return bytes;
}

}  // namespace

void MoveLog::add(MovePtr move) {
    const std::scoped_lock lock(mutex_);
    if (moves_.empty()) {
        positions_ = {{move->update.from, dropped_}};
    }
    bytes_ += cost_of(*move);
    positions_[move->update.to] = dropped_ + moves_.size() + 1;
    moves_.push_back(std::move(move));
    for (; bytes_ > log_bytes_max; ++dropped_) {
        bytes_ -= cost_of(*moves_.front());
        positions_.erase(moves_.front()->update.from);
        moves_.pop_front();
    }
}

void MoveLog::clear() {
    const std::scoped_lock lock(mutex_);
    moves_.clear();
    positions_.clear();
    bytes_ = 0;
}

std::optional<std::vector<MovePtr>> MoveLog::between(std::span<const Oid> haves, const Oid& want) const {
    const std::scoped_lock lock(mutex_);
    const auto end = positions_.find(want);
    if (end == positions_.end()) {
        return std::nullopt;
    }
    std::optional<std::uint64_t> start;
    for (const Oid& have : haves) {
        if (const auto found = positions_.find(have);
            have && found != positions_.end() && found->second < end->second) {
            start = std::max(start.value_or(0), found->second);
        }
    }
    if (!start) {
        return std::nullopt;
    }
    const auto at = [this](std::uint64_t position) {
        return moves_.begin() + static_cast<std::ptrdiff_t>(position - dropped_);
    };
    return std::vector<MovePtr>(at(*start), at(end->second));
}

}  // namespace ft
