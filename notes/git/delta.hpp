#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ft/error.hpp"

namespace ft {

/// A delta in git's pack format that turns `base` into `target`, or none if it would not be much smaller than `target`.
/// It finds only what stayed in place or at either end, which is nearly all of a tree or of a lightly edited file,
/// and costs no more than comparing the two.
[[nodiscard]] std::optional<std::string> make_delta(std::string_view base, std::string_view target);

/// The size that `delta` says its result has. The first 20 bytes of it are enough.
[[nodiscard]] std::optional<std::uint64_t> delta_result_bytes(std::string_view delta);

[[nodiscard]] Result<std::string> apply_delta(std::string_view base, std::string_view delta,
                                              std::uint64_t result_bytes_max);

}  // namespace ft
