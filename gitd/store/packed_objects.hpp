#pragma once

#include <optional>

#include "gitd/store/pack_file.hpp"

/// Reads objects out of packs. libgit2 would keep each index mapped, and hold a large object twice.
namespace ft {

/// The object that starts at `offset`, or null if the pack has been deleted. Throws `Fault` if it is damaged.
[[nodiscard]] ObjectPtr read_packed_object(const PackIndex& index, std::uint64_t offset);

/// As `read_packed_object`, but it inflates nothing.
[[nodiscard]] std::optional<ObjectType> read_packed_type(const PackIndex& index, std::uint64_t offset);

}  // namespace ft
