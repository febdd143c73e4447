#pragma once

#include "gitd/store/pack_file.hpp"

namespace ft {

/// Whether reading some object of a pack takes more than `length_max` deltas. Git must have indexed the pack, so that
/// it holds every base. It reads only the entries' headers, and takes 12 bytes of memory for each.
[[nodiscard]] bool has_chain_longer_than(const PackIndex& index, std::uint64_t length_max);

}  // namespace ft
