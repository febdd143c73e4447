#pragma once

#include <string>
#include <string_view>

namespace ft {

/// `log` without the sequences that colour a terminal's text, move its cursor or make links.
[[nodiscard]] std::string without_colours(std::string_view log);

}  // namespace ft
