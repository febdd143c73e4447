#pragma once

#include "gitd/http/message.hpp"

namespace ft {

/// Answers a request for the web view, and returns false for any other. Every page is the same document, whose scripts
/// call the API, so this needs no token and tells nothing about which repositories there are.
[[nodiscard]] bool serve_page(const HttpRequest& request, HttpReply& reply);

}  // namespace ft
