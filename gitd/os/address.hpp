#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ft/text.hpp"

namespace ft {

/// Where to listen. Port 0 picks a free one.
struct Address {
    std::string host;
    std::uint16_t port = 0;

    /// Reads `HOST:PORT`, with an IPv6 host in brackets.
    [[nodiscard]] static std::optional<Address> parse(std::string_view text) {
        const auto colon = text.rfind(':');
        const auto port =
            colon == std::string_view::npos ? std::nullopt : parse_number<std::uint16_t>(text.substr(colon + 1));
        std::string_view host = text.substr(0, colon);
        if (host.starts_with('[') && host.ends_with(']')) {
            host = host.substr(1, host.size() - 2);
        }
        return port && !host.empty() ? std::optional(Address{std::string(host), *port}) : std::nullopt;
    }

    [[nodiscard]] std::string str() const {
        return (host.contains(':') ? '[' + host + ']' : host) + ':' + std::to_string(port);
    }
};

}  // namespace ft
