#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ft/error.hpp"

namespace ft {

struct ModelRequest {
    std::string url;
    std::vector<std::string> headers;
    std::string body;
    std::chrono::seconds timeout;
};

struct ModelResponse {
    long status = 0;  ///< 0 if no whole answer came.
    std::string body;
    std::string failure;    ///< Why none came. It does not quote the URL.
    bool was_sent = false;  ///< So it may have been paid for.
    std::optional<std::chrono::milliseconds> retry_after;
    std::optional<bool> should_retry;  ///< What the server says, if it does.
};

/// Parks the thread until the answer is in, the time is up, or `abandon` says so. It follows no redirect, which would
/// take the key elsewhere.
[[nodiscard]] ModelResponse post_to_model(const ModelRequest& request, const std::function<bool()>& abandon);

}  // namespace ft
