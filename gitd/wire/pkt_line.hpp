#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ft/error.hpp"

/// Git's framing: four hex digits of length, then that many bytes less four.
namespace ft {

inline constexpr std::string_view flush_packet = "0000";
inline constexpr std::string_view delimiter_packet = "0001";
/// No data on the data band.
inline constexpr std::string_view keep_alive_packet = "0005\1";

enum class Band : char { data = 1, progress = 2, error = 3 };

struct Packet {
    enum class Kind { data, flush, delimiter };

    Kind kind = Kind::flush;
    std::string_view data;

    /// The data without a last newline.
    [[nodiscard]] std::string_view line() const { return data.substr(0, data.size() - (data.ends_with('\n') ? 1 : 0)); }
};

/// Takes one packet from the front of `bytes`. None, and nothing taken, if it has not all come yet.
[[nodiscard]] Result<std::optional<Packet>> take_packet(std::string_view& bytes);

/// `data` must fit one packet.
void put_packet(std::string& out, std::string_view data);

/// Puts `data` on a side band, in as many packets as it takes.
void put_band(std::string& out, Band band, std::string_view data);

/// A packet that makes git stop and show `message`.
[[nodiscard]] std::string error_packet(std::string_view message);

}  // namespace ft
