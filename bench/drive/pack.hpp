#pragma once

#include <span>
#include <string>

#include "ft/objects.hpp"

namespace ft::bench {

/// A thin pack, as git would push it: compressed, and with a delta for each object whose earlier version is in `known`.
[[nodiscard]] std::string encode_pack(std::span<const NewObject> objects, const Objects& known);

}  // namespace ft::bench
