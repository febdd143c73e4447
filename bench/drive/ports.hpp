#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ft::bench {

/// Different ports of 127.0.0.1 that were free a moment ago, for programs that cannot pick their own.
[[nodiscard]] std::vector<std::uint16_t> free_ports(std::size_t count);

}  // namespace ft::bench
