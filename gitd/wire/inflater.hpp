#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "ft/error.hpp"

struct z_stream_s;

namespace ft {

/// Inflates a stream that arrives in pieces, which libdeflate cannot.
class Inflater {
public:
    enum class Format { zlib, gzip };

    explicit Inflater(Format format);

    /// Inflates from the front of `input` into `buffer` until one of them or the stream ends. Returns what it made.
    [[nodiscard]] Result<std::string_view> step(std::string_view& input, std::span<char> buffer);
    [[nodiscard]] bool done() const { return done_; }
    /// Makes ready for another stream.
    void reset();

private:
    std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
    bool done_ = false;
};

}  // namespace ft
