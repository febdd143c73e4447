#include "notes/git/delta.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <vector>

namespace ft {
namespace {

// The most that one instruction can carry or copy.
constexpr std::size_t insert_bytes_max = 0x7f;
constexpr std::size_t copy_bytes_max = 0xffffff;
// A copy instruction takes up to 8 bytes, so a shorter match saves nothing.
constexpr std::size_t match_bytes_min = 8;
// Indexing a base costs more than a usual landing, so it is only for a large object in which much has moved.
constexpr std::size_t unindexed_delta_bytes_max = 256;
constexpr std::size_t indexed_bytes_min = 4096;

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

// Comparing by blocks lets the library use wide instructions. The block that differs is then compared by words.
constexpr std::size_t block_bytes = 256;
constexpr std::size_t word_bytes = 8;

/// How many of `most` bytes are equal, given whether the `count` bytes after the first `done` are.
template <typename AreEqual>
std::size_t count_equal_bytes(std::size_t most, const AreEqual& are_equal) {
    std::size_t done = 0;
    while (done + block_bytes <= most && are_equal(done, block_bytes)) {
        done += block_bytes;
    }
    while (done + word_bytes <= most && are_equal(done, word_bytes)) {
        done += word_bytes;
    }
    while (done < most && are_equal(done, 1)) {
        ++done;
    }
    return done;
}

/// Finds where a base has a run of bytes, from samples of it.
class SampleIndex {
public:
    static constexpr std::size_t sample_bytes = 32;

    explicit SampleIndex(std::string_view base) : offsets_(std::bit_ceil(base.size() / sample_bytes + 1)) {
        // Even steps, or steps chosen by the content, could miss one column in every line of a table.
        constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        for (std::size_t at = 0, step = 1; at + sample_bytes <= base.size(); ++step) {
            offsets_[hash_at(base.substr(at)) & (offsets_.size() - 1)] = static_cast<std::uint32_t>(at);
            at += sample_bytes + (step * golden_ratio >> 40) % sample_bytes;
        }
    }

    /// Where the base may have the start of `text`.
    [[nodiscard]] std::size_t guess(std::string_view text) const {
        return offsets_[hash_at(text) & (offsets_.size() - 1)];
    }

private:
    static std::size_t hash_at(std::string_view text) {
        return std::hash<std::string_view>{}(text.substr(0, sample_bytes));
    }

    std::vector<std::uint32_t> offsets_;
};

/// Writes `target`, copying runs of `base`. It expects each run where the last one left off, and looks elsewhere only
/// once that has proved costly. Returns false if the delta passes `bytes_max`.
bool put_runs(std::string& delta, std::string_view base, std::string_view target, std::size_t bytes_max) {
    std::optional<SampleIndex> index;
    std::size_t written = 0;
    for (std::size_t at = 0, from = 0; at < target.size(); ++at, ++from) {
        const std::size_t cost = delta.size() + at - written;
        if (cost > bytes_max) {
            return false;
        }
        if (!index && cost > unindexed_delta_bytes_max && target.size() - at > indexed_bytes_min) {
            index.emplace(base);
        }
        const std::string_view rest(target.begin() + at, target.end());
        std::size_t same =
            from < base.size() && base[from] == rest.front() ? common_prefix(base.substr(from), rest) : 0;
        if (index) {
            const std::size_t guess = index->guess(rest);
            const std::size_t there = common_prefix(base.substr(guess), rest);
            if (there >= SampleIndex::sample_bytes && there > same) {
                from = guess;
                same = there;
            }
        }
        if (same >= match_bytes_min) {
            const std::size_t behind = common_suffix(base.substr(0, from), target.substr(written, at - written));
            put_insert(delta, target.substr(written, at - behind - written));
            put_copy(delta, from - behind, behind + same);
            written = at + same;
        }
        at += same;
        from += same;
    }
    put_insert(delta, target.substr(written));
    return true;
}

}  // namespace

std::size_t common_prefix(std::string_view left, std::string_view right) {
    return count_equal_bytes(std::min(left.size(), right.size()), [&](std::size_t done, std::size_t count) {
        return std::memcmp(left.begin() + done, right.begin() + done, count) == 0;
    });
}

std::size_t common_suffix(std::string_view left, std::string_view right) {
    return count_equal_bytes(std::min(left.size(), right.size()), [&](std::size_t done, std::size_t count) {
        return std::memcmp(left.end() - done - count, right.end() - done - count, count) == 0;
    });
}

std::optional<std::string> make_delta(std::string_view base, std::string_view target) {
    if (base.size() > 0xffffffff) {
        return std::nullopt;
    }
    std::string delta;
    put_size(delta, base.size());
    put_size(delta, target.size());
    const std::size_t suffix = common_suffix(base, target);
    if (!put_runs(delta, base, target.substr(0, target.size() - suffix), target.size() / 2)) {
        return std::nullopt;
    }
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

ObjectPtr apply_own_delta(const Object& base, std::string_view delta) {
    auto data = apply_delta(base.data, delta, std::numeric_limits<std::uint64_t>::max());
    if (!data) {
        throw Fault("a stored object is damaged: " + data.error().message);
    }
    return make_object(base.type, std::move(*data));
}

}  // namespace ft
