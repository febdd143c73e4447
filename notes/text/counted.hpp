#pragma once

#include <string>
#include <string_view>

#include <fmt/core.h>

namespace ft {

/// `1 landing`, `2 landings`.
[[nodiscard]] inline std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace ft
