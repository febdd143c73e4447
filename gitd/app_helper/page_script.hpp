#pragma once

#include <string_view>

namespace ft::app_helper {

/// The text of page.js.
[[nodiscard]] std::string_view page_script();

}  // namespace ft::app_helper
