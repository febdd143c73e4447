#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ft/objects.hpp"

namespace ft {

/// Git LFS reads no longer file as a pointer.
inline constexpr std::size_t lfs_pointer_bytes_max = 1024;

/// What git stores in place of a file whose content is in Git LFS.
struct LfsPointer {
    std::string oid;  ///< The content's SHA-256, in lower-case hex.
    std::uint64_t size = 0;

    auto operator<=>(const LfsPointer&) const = default;
};

[[nodiscard]] bool is_lfs_oid(std::string_view text);

/// None if `content` is no pointer.
[[nodiscard]] std::optional<LfsPointer> parse_lfs_pointer(std::string_view content);

[[nodiscard]] std::string encode_lfs_pointer(const LfsPointer& pointer);

}  // namespace ft
