#pragma once

#include <array>
#include <compare>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ft/error.hpp"
#include "ft/text.hpp"

namespace ft {

/// For each byte, its value as a hexadecimal digit, or 16 if it is none.
inline constexpr std::array<unsigned char, 256> hex_digit_values = [] {
    std::array<unsigned char, 256> values{};
    for (std::size_t byte = 0; byte < values.size(); ++byte) {
        const std::size_t digit = std::string_view("0123456789abcdef").find(ascii_lower(static_cast<char>(byte)));
        values[byte] = static_cast<unsigned char>(std::min<std::size_t>(digit, 16));
    }
    return values;
}();

/// The SHA-1 name of a git object. The default, all zeros, names none.
struct Oid {
    static constexpr std::size_t size_bytes = 20;
    static constexpr std::size_t size_hex = 40;

    std::array<unsigned char, size_bytes> bytes{};

    [[nodiscard]] static Oid from_raw(std::string_view raw) {
        ensure(raw.size() == size_bytes, "an object id has 20 bytes");
        Oid id;
        std::memcpy(id.bytes.data(), raw.data(), size_bytes);
        return id;
    }

    [[nodiscard]] static std::optional<Oid> from_hex(std::string_view hex) {
        if (hex.size() != size_hex) {
            return std::nullopt;
        }
        // Nothing branches on a digit, since the processor cannot predict those of a hash.
        Oid id;
        unsigned seen = 0;
        for (std::size_t at = 0; at < size_bytes; ++at) {
            const unsigned high = hex_digit_values[static_cast<unsigned char>(hex[2 * at])];
            const unsigned low = hex_digit_values[static_cast<unsigned char>(hex[2 * at + 1])];
            id.bytes[at] = static_cast<unsigned char>((high << 4) | low);
            seen |= high | low;
        }
        return seen < 16 ? std::optional(id) : std::nullopt;
    }

    [[nodiscard]] std::string_view raw() const { return {reinterpret_cast<const char*>(bytes.data()), size_bytes}; }
    [[nodiscard]] std::string hex() const { return to_hex(raw()); }
    [[nodiscard]] std::string abbreviated() const { return hex().substr(0, 7); }

    explicit operator bool() const { return *this != Oid{}; }
    bool operator==(const Oid& other) const { return std::memcmp(bytes.data(), other.bytes.data(), size_bytes) == 0; }
    std::strong_ordering operator<=>(const Oid& other) const {
        return std::memcmp(bytes.data(), other.bytes.data(), size_bytes) <=> 0;
    }
};

}  // namespace ft

template <>
struct std::hash<ft::Oid> {
    std::size_t operator()(const ft::Oid& id) const noexcept {
        std::size_t value = 0;
        std::memcpy(&value, id.bytes.data(), sizeof value);
        return value;
    }
};
