#include "viewer/pixels/packing.h"

#include <algorithm>
#include <new>

#define ZLIB_CONST
#include <zlib.h>

#include "core/parallel.h"

namespace hldump::tool {
namespace {

// It ends on a byte, and not with a last block, so that another can follow. Empty if memory ran out.
std::string deflated_chunk(const uint8_t *bytes, size_t size, int level) {
    z_stream stream{};
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
        return "";
    }
    std::string chunk(deflateBound(&stream, size) + 16, '\0');
    stream.next_in = bytes;
    stream.avail_in = size;
    stream.next_out = reinterpret_cast<Bytef *>(chunk.data());
    stream.avail_out = chunk.size();
    deflate(&stream, Z_SYNC_FLUSH);
    chunk.resize(stream.total_out);
    deflateEnd(&stream);
    return chunk;
}

// The low bytes of floats are noise, on which deflate is at its slowest and gains nothing.
bool is_noise(const uint8_t *bytes, size_t size) {
    constexpr size_t sample = 2048;
    return size > 8 * sample && deflated_chunk(bytes + size / 2, sample, Z_BEST_SPEED).size() > sample * 9 / 10;
}

} // namespace

std::vector<uint8_t> byte_plane_deltas(const std::vector<uint8_t> &elements, size_t element_size) {
    const size_t count = elements.size() / element_size;
    std::vector<uint8_t> deltas(elements.size());
    for (size_t plane = 0; plane < element_size; plane++) {
        const uint8_t *from = elements.data() + plane;
        uint8_t *to = deltas.data() + plane * count, before = 0;
        for (size_t i = 0; i < count; i++) {
            const uint8_t byte = from[i * element_size];
            to[i] = byte - before;
            before = byte;
        }
    }
    return deltas;
}

std::string deflated(const uint8_t *bytes, size_t size, Effort effort) {
    constexpr size_t chunk_size = size_t{128} << 10;
    std::vector<std::string> chunks((size + chunk_size - 1) / chunk_size);
    parallel_for("compressing", chunks.size(), [&](size_t i) {
        const uint8_t *start = bytes + i * chunk_size;
        const size_t length = std::min(chunk_size, size - i * chunk_size);
        chunks[i] = deflated_chunk(start, length,
                                   effort == Effort::thorough ? Z_DEFAULT_COMPRESSION
                                   : is_noise(start, length)  ? Z_NO_COMPRESSION
                                                              : Z_BEST_SPEED);
    });
    std::string stream;
    for (const std::string &chunk : chunks) {
        if (chunk.empty()) {
            throw std::bad_alloc();
        }
        stream += chunk;
    }
    // An empty last block.
    return stream.append("\x03\x00", 2);
}

void append_base64(std::string &text, const std::string &bytes) {
    constexpr const char *digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t start = text.size(), size = bytes.size();
    text.resize(start + (size + 2) / 3 * 4);
    const auto *in = reinterpret_cast<const uint8_t *>(bytes.data());
    char *out = &text[start];
    for (size_t i = 0; i < size; i += 3) {
        const bool has_second = i + 1 < size, has_third = i + 2 < size;
        const uint32_t group = in[i] << 16 | (has_second ? in[i + 1] << 8 : 0) | (has_third ? in[i + 2] : 0);
        *out++ = digits[group >> 18];
        *out++ = digits[group >> 12 & 63];
        *out++ = has_second ? digits[group >> 6 & 63] : '=';
        *out++ = has_third ? digits[group & 63] : '=';
    }
}

} // namespace hldump::tool
