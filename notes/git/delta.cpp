#include "notes/git/delta.hpp"

#include <algorithm>
#include <cstring>

namespace ft {
namespace {

// The most that one instruction can carry or copy.
constexpr std::size_t insert_bytes_max = 0x7f;
constexpr std::size_t copy_bytes_max = 0xffffff;
// A copy instruction takes up to 8 bytes, so a shorter match saves nothing.
constexpr std::size_t match_bytes_min = 8;

void put_size(std::string& delta, std::uint64_t size) {
    for (; size >= 0x80; size >>= 7) {
        delta += static_cast<char>(size | 0x80);
    }
    delta += static_cast<char>(size);
}

std::optional<std::uint64_t> take_size(std::string_view& delta) {
    std::uint64_t size = 0;
    for (unsigned shift = 0; shift < 63 && !delta.empty(); shift += 7) {
        const auto byte = static_cast<unsigned char>(delta.front());
        delta.remove_prefix(1);
        size |= std::uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) {
            return size;
        }
    }
    return std::nullopt;
}

void put_insert(std::string& delta, std::string_view bytes) {
    while (!bytes.empty()) {
        const std::string_view part = bytes.substr(0, insert_bytes_max);
        delta += static_cast<char>(part.size());
        delta += part;
        bytes.remove_prefix(part.size());
    }
}

void put_copy(std::string& delta, std::uint64_t offset, std::size_t size) {
    while (size > 0) {
        const std::size_t part = std::min(size, copy_bytes_max);
        // Four bytes of offset and three of size follow; the opcode says which of them are not zero.
        const std::uint64_t operands = offset | (std::uint64_t{part} << 32);
        const std::size_t opcode_at = delta.size();
        unsigned opcode = 0x80;
        delta += '\0';
        for (unsigned index = 0; index < 7; ++index) {
            if (const auto byte = static_cast<char>(operands >> (8 * index)); byte != 0) {
                opcode |= 1U << index;
                delta += byte;
            }
        }
        delta[opcode_at] = static_cast<char>(opcode);
        offset += part;
        size -= part;
    }
}

std::optional<std::string_view> take_copy(std::string_view& delta, unsigned opcode, std::string_view base) {
    std::uint64_t operands = 0;
    for (unsigned index = 0; index < 7; ++index) {
        if ((opcode & (1U << index)) != 0) {
            if (delta.empty()) {
                return std::nullopt;
            }
            operands |= std::uint64_t{static_cast<unsigned char>(delta.front())} << (8 * index);
            delta.remove_prefix(1);
        }
    }
    const std::uint64_t offset = operands & 0xffffffff;
    const std::uint64_t size = (operands >> 32) == 0 ? 0x10000 : operands >> 32;
    return offset + size <= base.size() ? std::optional(base.substr(offset, size)) : std::nullopt;
}

std::optional<std::string_view> take_instruction(std::string_view& delta, std::string_view base) {
    const auto opcode = static_cast<unsigned char>(delta.front());
    delta.remove_prefix(1);
    if (opcode >= 0x80) {
        return take_copy(delta, opcode, base);
    }
    if (opcode == 0 || opcode > delta.size()) {
        return std::nullopt;
    }
    const std::string_view inserted = delta.substr(0, opcode);
    delta.remove_prefix(opcode);
    return inserted;
}

// Comparing by blocks lets the library use wide instructions.
constexpr std::size_t block_bytes = 64;

std::size_t common_prefix(std::string_view left, std::string_view right) {
    const std::size_t most = std::min(left.size(), right.size());
    std::size_t size = 0;
    while (size + block_bytes <= most && std::memcmp(&left[size], &right[size], block_bytes) == 0) {
        size += block_bytes;
    }
    while (size < most && left[size] == right[size]) {
        ++size;
    }
    return size;
}

std::size_t common_suffix(std::string_view left, std::string_view right) {
    const std::size_t most = std::min(left.size(), right.size());
    std::size_t size = 0;
    while (size + block_bytes <= most && std::memcmp(&left[left.size() - size - block_bytes],
                                                     &right[right.size() - size - block_bytes], block_bytes) == 0) {
        size += block_bytes;
    }
    while (size < most && left[left.size() - size - 1] == right[right.size() - size - 1]) {
        ++size;
    }
    return size;
}

/// Writes `target`, copying each run that `base` has at the same offset.
void put_in_place(std::string& delta, std::string_view base, std::string_view target) {
    std::size_t written = 0;
    for (std::size_t at = 0; at < std::min(base.size(), target.size());) {
        const std::size_t same = common_prefix(base.substr(at), target.substr(at));
        if (same >= match_bytes_min) {
            put_insert(delta, target.substr(written, at - written));
            put_copy(delta, at, same);
            written = at + same;
        }
        at += same + 1;
    }
    put_insert(delta, target.substr(written));
}

}  // namespace

std::optional<std::string> make_delta(std::string_view base, std::string_view target) {
    if (base.size() > 0xffffffff) {
        return std::nullopt;
    }
    std::string delta;
    put_size(delta, base.size());
    put_size(delta, target.size());
    const std::size_t suffix = common_suffix(base, target);
    put_in_place(delta, base, target.substr(0, target.size() - suffix));
    put_copy(delta, base.size() - suffix, suffix);
    return delta.size() < target.size() / 2 ? std::optional(std::move(delta)) : std::nullopt;
}

std::optional<std::uint64_t> delta_result_bytes(std::string_view delta) {
    return take_size(delta) ? take_size(delta) : std::nullopt;
}

Result<std::string> apply_delta(std::string_view base, std::string_view delta, std::uint64_t result_bytes_max) {
    const auto base_bytes = take_size(delta);
    const auto result_bytes = take_size(delta);
    if (base_bytes != base.size() || !result_bytes) {
        return fail(ErrorKind::invalid, "a delta does not fit its base");
    }
    if (*result_bytes > result_bytes_max) {
        return fail(ErrorKind::too_large, "a delta makes an object of " + std::to_string(*result_bytes) + " bytes");
    }
    std::string result;
    result.reserve(*result_bytes);
    while (!delta.empty()) {
        const auto part = take_instruction(delta, base);
        if (!part || part->size() > *result_bytes - result.size()) {
            return fail(ErrorKind::invalid, "a delta holds a damaged instruction");
        }
        result += *part;
    }
    if (result.size() != *result_bytes) {
        return fail(ErrorKind::invalid, "a delta is cut short");
    }
    return result;
}

}  // namespace ft
