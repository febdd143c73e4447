#include "gitd/wire/pack_entry.hpp"

#include <libdeflate.h>

#include "notes/git/delta.hpp"
#include "notes/git/known_deltas.hpp"

namespace ft {
namespace {

// Below this, compressing costs more time than the few bytes are worth.
constexpr std::size_t compressed_bytes_min = 512;
constexpr std::size_t stored_block_bytes_max = 0xffff;

/// A zlib stream that holds `data` as it is.
std::string store(std::string_view data) {
    std::string out = "\x78\x01";
    out.reserve(data.size() + 16);
    const std::uint32_t checksum = libdeflate_adler32(1, data.data(), data.size());
    do {
        const std::string_view block = data.substr(0, stored_block_bytes_max);
        data.remove_prefix(block.size());
        const std::size_t size = block.size();
        out += {data.empty() ? '\1' : '\0', static_cast<char>(size), static_cast<char>(size >> 8),
                static_cast<char>(~size), static_cast<char>(~size >> 8)};
        out += block;
    } while (!data.empty());
    put_big_endian(out, checksum);
    return out;
}

std::string deflate(std::string_view data, ObjectType type) {
    // A tree is mostly ids, which do not compress.
    if (type == ObjectType::tree || data.size() < compressed_bytes_min) {
        return store(data);
    }
    thread_local const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
        libdeflate_alloc_compressor(1), libdeflate_free_compressor);
    std::string out(data.size(), '\0');
    out.resize(libdeflate_zlib_compress(compressor.get(), data.data(), data.size(), out.data(), out.size()));
    return out.empty() ? store(data) : out;
}

std::string inflate(const PackEntry& entry) {
    thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    std::string data(entry.inflated_bytes, '\0');
    if (libdeflate_zlib_decompress(decompressor.get(), entry.deflated.data(), entry.deflated.size(), data.data(),
                                   data.size(), nullptr) != LIBDEFLATE_SUCCESS) {
        throw Fault("the journal's copy of object " + entry.id.hex() + " is damaged");
    }
    return data;
}

}  // namespace

Result<std::optional<EntryHeader>> take_entry_header(std::string_view& bytes) {
    std::size_t at = 0;
    // Past the end it gives zeros, which end any number; `at` then tells that the header is cut short.
    const auto next = [&]() -> std::uint64_t {
        return ++at <= bytes.size() ? static_cast<unsigned char>(bytes[at - 1]) : 0;
    };
    std::uint64_t byte = next();
    EntryHeader header{static_cast<EntryKind>((byte >> 4) & 7), byte & 15, 0, {}};
    for (unsigned shift = 4; byte >= 0x80 && shift < 56; shift += 7) {
        byte = next();
        header.inflated_bytes |= (byte & 0x7f) << shift;
    }
    if (header.kind == EntryKind::offset_delta && byte < 0x80) {
        byte = next();
        header.base_distance = byte & 0x7f;
        while (byte >= 0x80 && header.base_distance < (1ULL << 48)) {
            byte = next();
            header.base_distance = ((header.base_distance + 1) << 7) | (byte & 0x7f);
        }
    }
    at += header.kind == EntryKind::id_delta ? Oid::size_bytes : 0;
    if (at > bytes.size()) {
        return std::nullopt;
    }
    if (byte >= 0x80 || header.kind == EntryKind{0} || header.kind == EntryKind{5}) {
        return fail(ErrorKind::invalid, "an entry has a malformed header");
    }
    if (header.kind == EntryKind::id_delta) {
        header.base = Oid::from_raw(bytes.substr(at - Oid::size_bytes, Oid::size_bytes));
    }
    bytes.remove_prefix(at);
    return header;
}

void put_entry_header(std::string& out, const EntryHeader& header) {
    std::uint64_t byte = (static_cast<std::uint64_t>(header.kind) << 4) | (header.inflated_bytes & 15);
    for (std::uint64_t rest = header.inflated_bytes >> 4; rest > 0; rest >>= 7) {
        out += static_cast<char>(byte | 0x80);
        byte = rest & 0x7f;
    }
    out += static_cast<char>(byte);
    if (header.kind == EntryKind::id_delta) {
        out += header.base.raw();
    } else if (header.kind == EntryKind::offset_delta) {
        const std::size_t start = out.size();
        out += static_cast<char>(header.base_distance & 0x7f);
        for (std::uint64_t rest = header.base_distance >> 7; rest > 0; rest = (rest - 1) >> 7) {
            out.insert(start, 1, static_cast<char>(0x80 | ((rest - 1) & 0x7f)));
        }
    }
}

void put_big_endian(std::string& out, std::uint32_t number) {
    out += {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
            static_cast<char>(number)};
}

std::uint32_t big_endian(std::string_view bytes) {
    std::uint32_t number = 0;
    for (const char byte : bytes.substr(0, 4)) {
        number = (number << 8) | static_cast<unsigned char>(byte);
    }
    return number;
}

std::string pack_header(std::uint32_t count) {
    std::string out = "PACK";
    put_big_endian(out, 2);
    put_big_endian(out, count);
    return out;
}

EntryHeader PackEntry::header() const {
    return {base ? EntryKind::id_delta : static_cast<EntryKind>(type), inflated_bytes, 0, base};
}

PackEntry encode_whole(const Oid& id, const Object& object) {
    return {id,
            object.type,
            {},
            object.data.size(),
            object.deflated.empty() ? deflate(object.data, object.type) : object.deflated};
}

PackEntry encode_delta(const Oid& id, ObjectType type, const Oid& base, std::string_view delta) {
    return {id, type, base, delta.size(), deflate(delta, type)};
}

PackEntry encode_entry(const NewObject& object, const Objects& objects) {
    const ObjectType type = object.held->type;
    if (const auto delta = delta_between(object.earlier, object, objects)) {
        return encode_delta(object.id, type, object.earlier, *delta);
    }
    return object.base ? encode_delta(object.id, type, object.base, object.held->data)
                       : encode_whole(object.id, *object.held);
}

ObjectPtr decode_entry(const PackEntry& entry, const Objects& objects) {
    return entry.base ? apply_own_delta(*objects.read(entry.base, entry.type), inflate(entry))
                      : make_object(entry.type, inflate(entry));
}

}  // namespace ft
