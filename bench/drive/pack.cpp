#include "bench/drive/pack.hpp"

#include <libdeflate.h>

#include "notes/git/delta.hpp"
#include "notes/git/hash.hpp"

namespace ft::bench {
namespace {

constexpr unsigned delta_on_named_base = 7;

void append_entry_header(std::string& pack, unsigned type, std::size_t size) {
    unsigned byte = (type << 4) | (size & 15);
    for (size >>= 4; size != 0; size >>= 7) {
        pack += static_cast<char>(byte | 128);
        byte = size & 127;
    }
    pack += static_cast<char>(byte);
}

void append_compressed(std::string& pack, std::string_view bytes) {
    thread_local const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
        libdeflate_alloc_compressor(1), libdeflate_free_compressor);
    const std::size_t start = pack.size();
    const std::size_t room = libdeflate_zlib_compress_bound(compressor.get(), bytes.size());
    pack.resize(start + room);
    pack.resize(start + libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), &pack[start], room));
    // The header is git's, which tells the server that a stream could not be made smaller. A lower level than git's own
    // only spares the cores that the server shares.
    pack.replace(start, 2, "\x78\x9c");
}

}  // namespace

std::string encode_pack(std::span<const NewObject> objects, const Objects& known) {
    std::string pack("PACK\0\0\0\2", 8);
    for (const int shift : {24, 16, 8, 0}) {
        pack += static_cast<char>(objects.size() >> shift);
    }
    for (const NewObject& item : objects) {
        const ObjectPtr earlier = item.earlier ? known.find(item.earlier) : nullptr;
        const auto delta = item.base ? item.held->data
                           : earlier ? make_delta(earlier->data, item.held->data)
                                     : std::nullopt;
        if (delta) {
            append_entry_header(pack, delta_on_named_base, delta->size());
            pack += (item.base ? item.base : item.earlier).raw();
            append_compressed(pack, *delta);
        } else {
            append_entry_header(pack, static_cast<unsigned>(item.held->type), item.held->data.size());
            append_compressed(pack, item.held->data);
        }
    }
    pack += Hasher(Hasher::Algorithm::sha1).add(pack).finish();
    return pack;
}

}  // namespace ft::bench
