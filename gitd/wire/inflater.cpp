#include "gitd/wire/inflater.hpp"

#define ZLIB_CONST
#include <zlib.h>

namespace ft {
namespace {

void release(z_stream* stream) {
    inflateEnd(stream);
    delete stream;
}

}  // namespace

Inflater::Inflater(Format format) : stream_(new z_stream{}, release) {
    ensure(inflateInit2(stream_.get(), format == Format::gzip ? 16 + MAX_WBITS : MAX_WBITS) == Z_OK, "zlib starts");
}

Result<std::string_view> Inflater::step(std::string_view& input, std::span<char> buffer) {
    const auto offered = static_cast<uInt>(std::min<std::size_t>(input.size(), 1U << 30));
    stream_->next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_->avail_in = offered;
    stream_->next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_->avail_out = static_cast<uInt>(buffer.size());
    // With Z_FINISH, a stream that ends within this call is spared the copy into zlib's window.
    const int status = inflate(stream_.get(), Z_FINISH);
    if (status != Z_STREAM_END && status != Z_BUF_ERROR) {
        return fail(ErrorKind::invalid, std::string("compressed data is damaged: ") +
                                            (stream_->msg != nullptr ? stream_->msg : "it needs a dictionary"));
    }
    done_ = status == Z_STREAM_END;
    input.remove_prefix(offered - stream_->avail_in);
    return std::string_view(buffer.data(), buffer.size() - stream_->avail_out);
}

void Inflater::reset() {
    inflateReset(stream_.get());
    done_ = false;
}

}  // namespace ft
