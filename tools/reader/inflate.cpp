#include "reader/inflate.h"

#include <algorithm>

#include <zlib.h>

#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"

namespace hldump::tool {

bool is_gzip(const Bytes &bytes) {
    // The last byte holds flags, three of which are reserved.
    return bytes.size >= 10 && starts_with(bytes.text(), "\x1f\x8b\x08") && bytes.data[3] < 0x20;
}

std::optional<uint64_t> inflate_stream(const Bytes &bytes, const std::function<void(const uint8_t *, size_t)> &take,
                                       uint64_t enough) {
    constexpr size_t buffer_size = size_t{256} * 1024;
    constexpr int either_header = 32;
    z_stream stream{};
    if (inflateInit2(&stream, MAX_WBITS + either_header) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream *)> closer(&stream, inflateEnd);
    const std::unique_ptr<uint8_t[]> buffer(new uint8_t[buffer_size]);
    stream.next_in = const_cast<uint8_t *>(bytes.data);
    for (uint64_t given = 0; given < enough;) {
        const uint64_t used = stream.next_in - bytes.data;
        report_progress("expanding", used, bytes.size);
        stream.avail_in = std::min<uint64_t>(bytes.size - used, UINT32_MAX);
        stream.next_out = buffer.get();
        stream.avail_out = buffer_size;
        const int result = inflate(&stream, Z_NO_FLUSH);
        if (result == Z_BUF_ERROR) {
            return std::nullopt;
        }
        if (result != Z_OK && result != Z_STREAM_END) {
            fail("the compressed data is damaged: {}", stream.msg != nullptr ? stream.msg : zError(result));
        }
        take(buffer.get(), buffer_size - stream.avail_out);
        given += buffer_size - stream.avail_out;
        if (result == Z_STREAM_END) {
            // Several gzip streams in a row make one file.
            if (!is_gzip({stream.next_in, stream.avail_in, nullptr})) {
                return stream.next_in - bytes.data;
            }
            inflateReset(&stream);
        }
    }
    return std::nullopt;
}

} // namespace hldump::tool
