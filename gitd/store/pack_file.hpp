#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "gitd/os/files.hpp"
#include "gitd/wire/pack_entry.hpp"

/// Packs on disk. A pack is named by its path without `.pack` or `.idx`, and git sees it once its index is there.
namespace ft {

/// Where a pack has an object.
struct Located {
    Oid id;
    std::uint32_t crc = 0;
    std::uint64_t offset = 0;
};

/// A pack's index, in git's version 2 format.
class PackIndex {
public:
    /// Throws `Fault` if the index is missing or damaged.
    explicit PackIndex(fs::path pack);

    [[nodiscard]] const fs::path& pack() const { return pack_; }
    [[nodiscard]] std::uint64_t pack_bytes() const { return pack_bytes_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    /// Differs from that of every other index that this process has opened.
    [[nodiscard]] std::uint64_t serial() const { return serial_; }
    /// None if the pack lacks the object.
    [[nodiscard]] std::optional<std::uint64_t> offset_of(const Oid& id) const;
    /// In the order of their ids. A pass over all of them keeps only a little of the index in memory.
    [[nodiscard]] Located at(std::size_t position) const;
    void release_pages() const { file_.release_pages(); }

private:
    [[nodiscard]] std::optional<std::size_t> position_of(const Oid& id) const;
    [[nodiscard]] std::uint64_t offset_at(std::size_t position) const;

    fs::path pack_;
    MappedFile file_;
    std::uint64_t serial_ = 0;
    std::uint64_t pack_bytes_ = 0;
    std::size_t size_ = 0;
    /// A Bloom filter of the ids. Most lookups are for new objects, and it spares them the index, which is 14 times as
    /// large and would otherwise stay in memory.
    std::vector<std::uint64_t> filter_;
    mutable std::atomic<std::size_t> searches_ = 0;
};

/// Builds a pack that is complete in itself.
class PackBuilder {
public:
    [[nodiscard]] bool contains(const Oid& id) const { return placed_.contains(id); }
    [[nodiscard]] bool empty() const { return placed_.empty(); }

    /// Adds an object that it does not have yet: as `entry` if that is whole or its base is here, otherwise as
    /// `objects` has it.
    void add(const PackEntry& entry, const Objects& objects);
    /// Adds those of `objects` that it does not have yet.
    void add_all(std::span<const NewObject> objects);

    /// The bytes of the pack, as they go over the wire.
    [[nodiscard]] std::string bytes() const;
    /// Writes the pack and its index into `directory`, synced, and returns the pack's name.
    fs::path write(const fs::path& directory) const;

private:
    struct Placed {
        Located where;
        unsigned depth = 0;
    };

    void append(std::string_view bytes);

    /// In pieces, since one string would be copied each time that it grows.
    std::vector<std::string> entries_;
    std::uint64_t size_bytes_ = pack_header_bytes;
    HashMap<Oid, Placed> placed_;
};

/// Gives `pack` a `.rev` file, synced. Only packs without one are joined.
void write_reverse_index(const fs::path& pack);

/// Joins packs end to end into one in `directory`, synced, without decoding an object. None if two of them share an
/// object, since a pack must not hold one twice, or if `stop` turns true.
[[nodiscard]] std::optional<fs::path> join_packs(std::span<const PackIndex* const> packs, const fs::path& directory,
                                                 const std::function<bool()>& stop);

/// `pack` with `extension`, such as ".idx".
[[nodiscard]] fs::path file_of(const fs::path& pack, std::string_view extension);

/// The packs in `directory`.
[[nodiscard]] std::vector<fs::path> list_packs(const fs::path& directory);

/// Whether `file` is part of a pack that has been replaced, or that no record refers to yet.
[[nodiscard]] bool lacks_index(const fs::path& file);

/// Deletes all but the pack's data, so that no git finds it any more.
void hide_pack(const fs::path& pack);

void delete_pack(const fs::path& pack);

}  // namespace ft
