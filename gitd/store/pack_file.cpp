#include "gitd/store/pack_file.hpp"

#include <array>
#include <atomic>
#include <numeric>

#include <libdeflate.h>

#include "ft/limits.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

// Git's own default: reading an object applies its whole chain.
constexpr unsigned delta_depth_max = 50;

constexpr std::string_view index_header("\xfftOc\0\0\0\2", 8);
constexpr std::string_view reverse_index_header("RIDX\0\0\0\1\0\0\0\1", 12);
constexpr std::size_t ids_start = index_header.size() + 256 * 4;
constexpr std::uint32_t large_offset_mark = 0x80000000;

constexpr std::size_t piece_bytes = 256 * kibibyte;
// A sync of the journal can wait for all that another file has left unsynced.
constexpr std::size_t unsynced_bytes_max = 8 * mebibyte;

// Indexes grow with history, and the pages that are read of one count as memory in use until they are let go. The
// kernel maps about 64 KiB around each read, so these leave a few tens of MiB of each at most.
constexpr std::size_t wholly_mapped_bytes_max = 16 * mebibyte;
constexpr std::size_t searches_between_releases = 256;
constexpr std::size_t positions_between_releases = 128 * 1024;

// With 16 bits for each id, under 1% of absent ids pass a filter.
constexpr std::size_t ids_per_filter_word = 4;

/// The word of a filter that stands for an id, and the bits that it sets there. Ids are evenly spread as they are.
std::pair<std::size_t, std::uint64_t> place_in_filter(const unsigned char* id, std::size_t words) {
    const std::uint64_t start = (std::uint64_t{id[0]} << 24) | (id[1] << 16U) | (id[2] << 8U) | id[3];
    std::uint64_t bits = 0;
    for (std::size_t at = 4; at < 9; ++at) {
        bits |= std::uint64_t{1} << (id[at] % 64);
    }
    return {(start * words) >> 32, bits};
}

/// A file that ends in the SHA-1 of its content. It has a temporary name, and the destructor deletes it unless it is
/// installed.
class ChecksummedFile {
public:
    explicit ChecksummedFile(const fs::path& directory) : file_(directory / temporary_name(), 0444) {}
    ~ChecksummedFile() {
        std::error_code gone;
        fs::remove(file_.path(), gone);
    }

    void write(std::string_view bytes) {
        if (buffer_.size() + bytes.size() < piece_bytes / 2) {
            buffer_ += bytes;
            return;
        }
        write_through(buffer_);
        write_through(bytes);
        buffer_.clear();
    }

    void write(std::uint32_t number) {
        std::string bytes;
        put_big_endian(bytes, number);
        write(bytes);
    }

    std::string finish() {
        std::string checksum = hasher_.add(buffer_).finish();
        file_.write(buffer_ + checksum);
        file_.sync();
        return checksum;
    }

    void install(const fs::path& path) { fs::rename(file_.path(), path); }

private:
    void write_through(std::string_view bytes) {
        for (std::string_view part; !(part = bytes.substr(0, unsynced_bytes_max)).empty();
             bytes.remove_prefix(part.size())) {
            hasher_.add(part);
            file_.write(part);
            unsynced_bytes_ += part.size();
            if (unsynced_bytes_ >= unsynced_bytes_max) {
                file_.sync();
                unsynced_bytes_ = 0;
            }
        }
    }

    static std::string temporary_name() {
        static std::atomic<std::uint64_t> count{0};
        return "tmp_fasttrunk_" + std::to_string(++count);
    }

    NewFile file_;
    Hasher hasher_{Hasher::Algorithm::sha1};
    std::string buffer_;
    std::size_t unsynced_bytes_ = 0;
};

/// Calls its argument for each object of a pack, in the order of their ids. An index takes several such passes.
using Listing = std::function<void(const std::function<void(const Located&)>&)>;

fs::path install(ChecksummedFile& pack, const Listing& list, const fs::path& directory) {
    const std::string checksum = pack.finish();
    ChecksummedFile index(directory);
    index.write(index_header);
    std::array<std::uint32_t, 256> counts{};
    list([&](const Located& object) { ++counts.at(object.id.bytes[0]); });
    std::uint32_t total = 0;
    for (const std::uint32_t count : counts) {
        index.write(total += count);
    }
    list([&](const Located& object) { index.write(object.id.raw()); });
    list([&](const Located& object) { index.write(object.crc); });
    std::string large_offsets;
    list([&](const Located& object) {
        if (object.offset < large_offset_mark) {
            index.write(static_cast<std::uint32_t>(object.offset));
            return;
        }
        index.write(large_offset_mark | static_cast<std::uint32_t>(large_offsets.size() / 8));
        put_big_endian(large_offsets, static_cast<std::uint32_t>(object.offset >> 32));
        put_big_endian(large_offsets, static_cast<std::uint32_t>(object.offset));
    });
    index.write(large_offsets + checksum);
    index.finish();

    fs::path name = directory / ("pack-" + to_hex(checksum));
    pack.install(file_of(name, ".pack"));
    index.install(file_of(name, ".idx"));
    sync_path(directory);
    return name;
}

/// For each object of `packs` in the order of ids, which pack has it. None if two do.
std::optional<std::vector<std::uint8_t>> interleave(std::span<const PackIndex* const> packs) {
    struct Cursor {
        Oid id;
        std::uint8_t pack;
        std::size_t position;
    };
    const auto later = [](const Cursor& a, const Cursor& b) { return a.id > b.id; };
    std::vector<Cursor> heap;
    const auto push = [&](std::uint8_t pack, std::size_t position) {
        if (position < packs[pack]->size()) {
            heap.push_back({packs[pack]->at(position).id, pack, position});
            std::ranges::push_heap(heap, later);
        }
    };
    for (std::size_t pack = 0; pack < packs.size(); ++pack) {
        push(static_cast<std::uint8_t>(pack), 0);
    }
    std::vector<std::uint8_t> order;
    for (Oid previous; !heap.empty();) {
        std::ranges::pop_heap(heap, later);
        const Cursor next = heap.back();
        heap.pop_back();
        if (next.id == std::exchange(previous, next.id)) {
            return std::nullopt;
        }
        order.push_back(next.pack);
        push(next.pack, next.position + 1);
    }
    return order;
}

}  // namespace

PackIndex::PackIndex(fs::path pack) : pack_(std::move(pack)), file_(file_of(pack_, ".idx")) {
    static std::atomic<std::uint64_t> opened{0};
    serial_ = ++opened;
    const std::string_view bytes = file_.bytes();
    size_ = bytes.size() < ids_start ? 0 : big_endian(bytes.substr(ids_start - 4));
    std::error_code missing;
    pack_bytes_ = fs::file_size(file_of(pack_, ".pack"), missing);
    if (missing || !bytes.starts_with(index_header) || bytes.size() < ids_start + size_ * 28 + 2 * Oid::size_bytes) {
        throw Fault("the pack " + pack_.string() + " is damaged");
    }
    filter_.resize(size_ / ids_per_filter_word + 1);
    const auto* ids = reinterpret_cast<const unsigned char*>(bytes.data()) + ids_start;
    for (std::size_t at = 0; at < size_; ++at) {
        const auto [word, bits] = place_in_filter(ids + at * Oid::size_bytes, filter_.size());
        filter_[word] |= bits;
        if ((at + 1) % positions_between_releases == 0) {
            file_.release_pages();
        }
    }
    file_.release_pages();
}

std::optional<std::uint64_t> PackIndex::offset_of(const Oid& id) const {
    const auto [word, bits] = place_in_filter(id.bytes.data(), filter_.size());
    const auto position = (filter_[word] & bits) == bits ? position_of(id) : std::nullopt;
    return position ? std::optional(offset_at(*position)) : std::nullopt;
}

std::optional<std::size_t> PackIndex::position_of(const Oid& id) const {
    if (file_.bytes().size() > wholly_mapped_bytes_max && ++searches_ % searches_between_releases == 0) {
        file_.release_pages();
    }
    const std::string_view bytes = file_.bytes();
    const std::size_t first_byte = id.bytes[0];
    std::size_t low = first_byte == 0 ? 0 : big_endian(bytes.substr(index_header.size() + (first_byte - 1) * 4));
    std::size_t high = std::min<std::size_t>(size_, big_endian(bytes.substr(index_header.size() + first_byte * 4)));
    // Ids are spread evenly, so the next two bytes tell nearly where this one would be; that saves most cache misses.
    std::size_t probe = low + (high - low) * (id.bytes[1] * 256U + id.bytes[2]) / 65536;
    for (std::size_t stride = 1; low < high; stride *= 4) {
        const int order = std::memcmp(id.bytes.data(), &bytes[ids_start + probe * Oid::size_bytes], Oid::size_bytes);
        if (order == 0) {
            return probe;
        }
        (order < 0 ? high : low) = order < 0 ? probe : probe + 1;
        stride = std::min(stride, (high - low) / 2 + 1);
        probe = order < 0 ? high - stride : low + stride - 1;
    }
    return std::nullopt;
}

std::uint64_t PackIndex::offset_at(std::size_t position) const {
    const std::string_view bytes = file_.bytes().substr(ids_start);
    const std::uint64_t offset = big_endian(bytes.substr(size_ * 24 + position * 4));
    if (offset < large_offset_mark) {
        return offset;
    }
    const std::string_view large = bytes.substr(size_ * 28 + (offset - large_offset_mark) * 8);
    return (std::uint64_t{big_endian(large)} << 32) | big_endian(large.substr(4));
}

Located PackIndex::at(std::size_t position) const {
    if ((position + 1) % positions_between_releases == 0) {
        file_.release_pages();
    }
    const std::string_view bytes = file_.bytes().substr(ids_start);
    return {Oid::from_raw(bytes.substr(position * Oid::size_bytes, Oid::size_bytes)),
            big_endian(bytes.substr(size_ * 20 + position * 4)), offset_at(position)};
}

void PackBuilder::add(const PackEntry& entry, const Objects& objects) {
    const auto base = entry.base ? placed_.find(entry.base) : placed_.end();
    if (entry.base && (base == placed_.end() || base->second.depth >= delta_depth_max)) {
        add(encode_whole(entry.id, *objects.read(entry.id, entry.type)), objects);
        return;
    }
    Placed placed{{entry.id, 0, size_bytes_}, 0};
    EntryHeader header = entry.header();
    if (entry.base) {
        header.kind = EntryKind::offset_delta;
        header.base_distance = placed.where.offset - base->second.where.offset;
        placed.depth = base->second.depth + 1;
    }
    std::string header_bytes;
    put_entry_header(header_bytes, header);
    for (const std::string_view part : {std::string_view(header_bytes), std::string_view(entry.deflated)}) {
        placed.where.crc = libdeflate_crc32(placed.where.crc, part.data(), part.size());
        append(part);
    }
    placed_.emplace(entry.id, placed);
}

void PackBuilder::append(std::string_view bytes) {
    if (entries_.empty() || entries_.back().size() + bytes.size() > piece_bytes) {
        entries_.emplace_back().reserve(std::max(piece_bytes, bytes.size()));
    }
    entries_.back() += bytes;
    size_bytes_ += bytes.size();
}

void PackBuilder::add_all(std::span<const NewObject> objects) {
    ObjectSet all;
    all.add_all(objects);
    for (const NewObject& added : objects) {
        if (!contains(added.id)) {
            add(added.base ? encode_delta(added.id, added.held->type, added.base, added.held->data)
                           : encode_whole(added.id, *added.held),
                all);
        }
    }
}

std::string PackBuilder::bytes() const {
    std::string pack = pack_header(static_cast<std::uint32_t>(placed_.size()));
    std::ranges::for_each(entries_, [&](const std::string& piece) { pack += piece; });
    return pack += Hasher(Hasher::Algorithm::sha1).add(pack).finish();
}

fs::path PackBuilder::write(const fs::path& directory) const {
    std::vector<Located> objects;
    objects.reserve(placed_.size());
    for (const auto& [id, placed] : placed_) {
        objects.push_back(placed.where);
    }
    std::ranges::sort(objects, {}, &Located::id);
    ChecksummedFile pack(directory);
    pack.write(pack_header(static_cast<std::uint32_t>(objects.size())));
    std::ranges::for_each(entries_, [&](const std::string& piece) { pack.write(piece); });
    return install(pack, [&](const auto& visit) { std::ranges::for_each(objects, visit); }, directory);
}

void write_reverse_index(const fs::path& pack) {
    const PackIndex index(pack);
    std::vector<std::uint32_t> positions(index.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::sort(positions, {}, [&](std::uint32_t position) { return index.at(position).offset; });
    ChecksummedFile file(pack.parent_path());
    file.write(reverse_index_header);
    std::ranges::for_each(positions, [&](std::uint32_t position) { file.write(position); });
    const MappedFile data(file_of(pack, ".pack"));
    file.write(data.bytes().substr(data.bytes().size() - Oid::size_bytes));
    file.finish();
    file.install(file_of(pack, ".rev"));
}

std::optional<fs::path> join_packs(std::span<const PackIndex* const> packs, const fs::path& directory,
                                   const std::function<bool()>& stop) {
    ensure(packs.size() <= 256, "few packs are joined at once");
    const auto order = interleave(packs);
    if (!order) {
        return std::nullopt;
    }
    ChecksummedFile joined(directory);
    joined.write(pack_header(static_cast<std::uint32_t>(order->size())));
    // A delta names its base by distance or by id, and neither changes when a whole pack moves.
    std::vector<std::uint64_t> shifts{0};
    for (const PackIndex* pack : packs) {
        const MappedFile file(file_of(pack->pack(), ".pack"));
        std::string_view entries =
            file.bytes().substr(pack_header_bytes, file.bytes().size() - pack_header_bytes - Oid::size_bytes);
        shifts.push_back(shifts.back() + entries.size());
        for (std::string_view part; !(part = entries.substr(0, 4 * mebibyte)).empty();
             entries.remove_prefix(part.size())) {
            if (stop()) {
                return std::nullopt;
            }
            joined.write(part);
            file.release_pages();
        }
    }
    const auto list = [&](const std::function<void(const Located&)>& visit) {
        std::vector<std::size_t> positions(packs.size());
        for (const std::uint8_t pack : *order) {
            Located object = packs[pack]->at(positions[pack]++);
            object.offset += shifts[pack];
            visit(object);
        }
    };
    return install(joined, list, directory);
}

fs::path file_of(const fs::path& pack, std::string_view extension) {
    return pack.string().append(extension);
}

std::vector<fs::path> list_packs(const fs::path& directory) {
    std::vector<fs::path> packs;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
        if (entry.path().extension() == ".idx" && entry.path().filename().string().starts_with("pack-")) {
            packs.push_back(fs::path(entry.path()).replace_extension());
        }
    }
    return packs;
}

bool lacks_index(const fs::path& file) {
    return file.filename().string().starts_with("pack-") && !fs::exists(fs::path(file).replace_extension(".idx"));
}

void hide_pack(const fs::path& pack) {
    for (const std::string_view extension : {".idx", ".rev", ".bitmap"}) {
        fs::remove(file_of(pack, extension));
    }
}

void delete_pack(const fs::path& pack) {
    hide_pack(pack);
    fs::remove(file_of(pack, ".pack"));
}

}  // namespace ft
