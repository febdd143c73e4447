#pragma once

#include <string>
#include <string_view>

#include "ft/error.hpp"
#include "gitd/client/clone.hpp"

namespace ft::client {

[[nodiscard]] bool is_http_url(std::string_view text);

/// A small document, fetched with the proxy and certificate settings that git uses for the same URL.
[[nodiscard]] Result<std::string> download(const Clone& clone, const std::string& url);

}  // namespace ft::client
