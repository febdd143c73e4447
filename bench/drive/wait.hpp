#pragma once

#include <functional>
#include <string_view>

namespace ft::bench {

/// Waits for something that a correct server brings about. Throws `Wrong`, naming `what`, if a minute passes first.
void wait_until(std::string_view what, const std::function<bool()>& holds);

}  // namespace ft::bench
