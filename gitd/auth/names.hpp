#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "ft/error.hpp"
#include "ft/text.hpp"

namespace ft {

/// The names of users and repositories go into paths, URLs, refs and trailers, so they are kept plain.
[[nodiscard]] inline Result<void> check_name(std::string_view what, std::string_view name) {
    constexpr std::size_t name_bytes_max = 100;
    const auto is_alphanumeric = [](char c) {
        return (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || (c >= '0' && c <= '9');
    };
    const auto is_allowed = [&](char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; };
    if (name.empty() || name.size() > name_bytes_max || !is_alphanumeric(name.front()) ||
        !std::ranges::all_of(name, is_allowed) || name.contains("..") || name.ends_with('.') ||
        name.ends_with(".lock") || ascii_lower(name).ends_with(".git")) {
        return fail(ErrorKind::invalid, "that is not a valid name for a " + std::string(what),
                    "use 1 to 100 letters, digits, dots, dashes and underscores; start with a letter or digit, and do "
                    "not end in .git or .lock");
    }
    return {};
}

}  // namespace ft
