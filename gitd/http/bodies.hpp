#pragma once

#include <functional>
#include <memory>

#include "ft/error.hpp"
#include "gitd/wire/stream.hpp"

namespace ft {

using BodyFailed = std::function<void(const Error&)>;

/// Gathers a whole body for `done`, unless it passes `bytes_max`.
[[nodiscard]] std::unique_ptr<Input> whole_body(std::uint64_t bytes_max, std::function<void(std::string)> done,
                                                BodyFailed failed);

/// Inflates a gzip body for `inner`.
[[nodiscard]] std::unique_ptr<Input> gunzipped(std::unique_ptr<Input> inner, BodyFailed failed);

}  // namespace ft
