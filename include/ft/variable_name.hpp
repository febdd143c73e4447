#pragma once

#include <string_view>

namespace ft {

/// Whether a shell can read and set an environment variable of that name.
[[nodiscard]] inline bool is_variable_name(std::string_view name) {
    constexpr std::string_view letters = "0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    return !name.empty() && name.find_first_not_of(letters) == std::string_view::npos && name.front() > '9';
}

}  // namespace ft
