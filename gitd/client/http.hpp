#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "ft/error.hpp"
#include "gitd/client/clone.hpp"

namespace ft::client {

[[nodiscard]] bool is_http_url(std::string_view text);

/// The proxy and certificate settings that git uses for a URL.
struct HttpSettings {
    HttpSettings(const Clone& clone, const std::string& url);

    std::optional<std::string> proxy;
    std::optional<std::string> authorities;
    bool verifies = true;
};

struct HttpRequest {
    std::string method = "GET";
    std::string url;
    Words headers;
    std::string body;
    /// How long the server may send nothing.
    std::chrono::seconds patience{60};
    /// For a small document that needs no token: it may be redirected, and must come quickly.
    bool is_download = false;
    /// If set, gets the body of a 200 piece by piece, and returns false to hang up.
    std::function<bool(std::string_view)> stream;
    /// Hangs up when a stop is requested.
    std::stop_token stop;
};

struct HttpAnswer {
    long status = 0;
    std::string body;
};

/// Fails with `busy` if the server was not reached, and `uncertain` if it was and no whole answer came.
/// Safe to call from any thread.
[[nodiscard]] Result<HttpAnswer> exchange(const HttpSettings& settings, const HttpRequest& request);

/// A small document, fetched with the settings that git uses for the same URL.
[[nodiscard]] Result<std::string> download(const Clone& clone, const std::string& url);

}  // namespace ft::client
