#include "gitd/store/packed_objects.hpp"

#include <cerrno>
#include <ranges>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "gitd/wire/inflater.hpp"
#include "notes/git/delta.hpp"

namespace ft {
namespace {

// Most deltas fit in the read that fetches their header.
constexpr std::size_t first_read_bytes = 256;
constexpr std::size_t read_bytes_max = 256 * kibibyte;
// The most that zlib's format can make of one byte.
constexpr std::uint64_t inflation_max = 1032;
// Neighbouring versions share most of a chain, so a walk through history applies about one delta for each.
constexpr std::size_t cached_bases_bytes_max = 16 * mebibyte;

/// A pack's serial number, and an offset in it.
using BaseKey = std::pair<std::uint64_t, std::uint64_t>;
using CachedBases = RecentMap<BaseKey, ObjectPtr, boost::hash<BaseKey>>;

CachedBases& cached_bases() {
    static CachedBases bases(cached_bases_bytes_max);
    return bases;
}

struct StoredEntry {
    std::uint64_t offset = 0;
    EntryHeader header;
    std::string first_bytes;        ///< Of its zlib stream.
    std::uint64_t rest_offset = 0;  ///< Where that goes on.
};

/// The entries from an object's own down to one that is whole, or whose base is in the cache.
struct DeltaChain {
    std::vector<StoredEntry> entries;
    ObjectPtr cached_base;
};

/// A pack is open for one object only, so that many repositories take no descriptors.
class OpenPack {
public:
    explicit OpenPack(const PackIndex& index)
        : index_(&index), file_(::open(file_of(index.pack(), ".pack").c_str(), O_RDONLY | O_CLOEXEC)) {
        if (!file_ && errno != ENOENT) {
            throw_system_fault("opening the pack " + index.pack().string());
        }
    }

    [[nodiscard]] bool exists() const { return static_cast<bool>(file_); }

    [[nodiscard]] DeltaChain chain_from(std::uint64_t offset) const {
        DeltaChain chain;
        while (!(chain.cached_base = cached_bases().find(BaseKey(index_->serial(), offset)).value_or(nullptr))) {
            const EntryHeader& header = chain.entries.emplace_back(entry_at(offset)).header;
            if (!header.is_delta()) {
                break;
            }
            const std::optional base =
                header.kind == EntryKind::id_delta ? index_->offset_of(header.base) : offset - header.base_distance;
            // A chain that is longer than the pack is a circle.
            if (!base || chain.entries.size() > index_->size()) {
                throw damaged(offset, "its delta has no base");
            }
            offset = *base;
        }
        return chain;
    }

    [[nodiscard]] std::string inflate(const StoredEntry& entry) const {
        thread_local Inflater inflater(Inflater::Format::zlib);
        inflater.reset();
        std::string data(entry.header.inflated_bytes, '\0');
        std::span<char> room(data);
        std::string block = entry.first_bytes;
        for (std::uint64_t next = entry.rest_offset;; next += block.size()) {
            std::string_view input = block;
            const auto made = inflater.step(input, room);
            if (!made) {
                throw damaged(entry.offset, made.error().message);
            }
            room = room.subspan(made->size());
            if (inflater.done() && room.empty()) {
                return data;
            }
            block = read(next, std::min(room.size() + first_read_bytes, read_bytes_max));
            if (inflater.done() || !input.empty() || block.empty()) {
                throw damaged(entry.offset, "its size is not what its header says");
            }
        }
    }

private:
    [[nodiscard]] StoredEntry entry_at(std::uint64_t offset) const {
        const std::string block = offset < index_->pack_bytes() ? read(offset, first_read_bytes) : "";
        std::string_view rest = block;
        const auto header = take_entry_header(rest).value_or(std::nullopt);
        if (!header || header->inflated_bytes / inflation_max > index_->pack_bytes()) {
            throw damaged(offset, "its header is malformed");
        }
        return {offset, *header, std::string(rest), offset + block.size()};
    }

    /// Fewer bytes at the end of the file.
    [[nodiscard]] std::string read(std::uint64_t offset, std::size_t size) const {
        std::string bytes(size, '\0');
        const ssize_t count = TEMP_FAILURE_RETRY(::pread(file_.get(), bytes.data(), size, static_cast<off_t>(offset)));
        if (count < 0) {
            throw_system_fault("reading the pack " + index_->pack().string());
        }
        bytes.resize(count);
        return bytes;
    }

    [[nodiscard]] Fault damaged(std::uint64_t offset, std::string_view cause) const {
        return Fault(fmt::format("the pack {} is damaged at byte {}: {}", index_->pack().string(), offset, cause));
    }

    const PackIndex* index_;
    Descriptor file_;
};

}  // namespace

ObjectPtr read_packed_object(const PackIndex& index, std::uint64_t offset) {
    const OpenPack pack(index);
    if (!pack.exists()) {
        return nullptr;
    }
    auto [entries, object] = pack.chain_from(offset);
    for (const StoredEntry& entry : entries | std::views::reverse) {
        object = entry.header.is_delta() ? apply_own_delta(*object, pack.inflate(entry))
                                         : make_object(static_cast<ObjectType>(entry.header.kind), pack.inflate(entry));
        if (entry.offset != offset && object->data.size() <= cached_bases_bytes_max / 4) {
            cached_bases().put({index.serial(), entry.offset}, object, object->memory_bytes());
        }
    }
    return object;
}

std::optional<ObjectType> read_packed_type(const PackIndex& index, std::uint64_t offset) {
    const OpenPack pack(index);
    if (!pack.exists()) {
        return std::nullopt;
    }
    const auto [entries, base] = pack.chain_from(offset);
    return base ? base->type : static_cast<ObjectType>(entries.back().header.kind);
}

}  // namespace ft
