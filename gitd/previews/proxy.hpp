#pragma once

#include "gitd/http/message.hpp"
#include "gitd/previews/preview.hpp"

namespace ft {

inline constexpr std::string_view visitor_cookie = "fasttrunk-preview";

/// Passes a visitor's request to the app, and its answer back. While the app starts, or once it has ended, a page says
/// so. It parks the thread.
void pass_to_app(Preview& preview, const HttpRequest& request, std::string body, HttpReply& reply,
                 const std::function<bool()>& abandon);

/// The values of the request's `visitor_cookie`. Another preview may have set one beside the real one.
[[nodiscard]] std::vector<std::string> visitor_secrets_in(const HttpRequest& request);

void send_plain_page(HttpReply& reply, unsigned status, std::string text, std::string other_headers = {});

}  // namespace ft
