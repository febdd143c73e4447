#include "notes/git/lfs_pointer.hpp"

#include <fmt/format.h>

#include "ft/text.hpp"

namespace ft {
namespace {

constexpr std::string_view version_line = "version https://git-lfs.github.com/spec/v1";
constexpr std::string_view early_version_line = "version https://hawser.github.com/spec/v1";
constexpr std::size_t oid_digits = 64;

}  // namespace

bool is_lfs_oid(std::string_view text) {
    return text.size() == oid_digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::optional<LfsPointer> parse_lfs_pointer(std::string_view content) {
    const auto [first, rest] = cut(trim(content.substr(0, lfs_pointer_bytes_max)), '\n');
    if (content.size() >= lfs_pointer_bytes_max || (trim(first) != version_line && trim(first) != early_version_line)) {
        return std::nullopt;
    }
    std::string_view oid;
    std::optional<std::uint64_t> size;
    for (const std::string_view line : split(rest, '\n')) {
        const auto [key, value] = cut(trim(line), ' ');
        if (key == "oid" && value.starts_with("sha256:")) {
            oid = cut(value, ':').second;
        } else if (key == "size") {
            size = parse_number<std::uint64_t>(value);
        }
    }
    // An empty file is its own pointer, and has no object.
    return is_lfs_oid(oid) && size > 0U ? std::optional(LfsPointer{std::string(oid), *size}) : std::nullopt;
}

std::string encode_lfs_pointer(const LfsPointer& pointer) {
    return fmt::format("{}\noid sha256:{}\nsize {}\n", version_line, pointer.oid, pointer.size);
}

}  // namespace ft
