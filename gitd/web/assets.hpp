#pragma once

#include <optional>
#include <string_view>

namespace ft {

/// A file that the build has put into the program, by its name. embed.cmake writes the definition.
[[nodiscard]] std::optional<std::string_view> embedded_file(std::string_view name);

}  // namespace ft
