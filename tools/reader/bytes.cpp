#include "reader/bytes.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <zlib.h>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"

namespace hldump::tool {
namespace {

constexpr size_t stream_buffer_size = size_t{256} * 1024;

File map_whole(const std::shared_ptr<Descriptor> &source) {
    const off_t size = lseek(source->number(), 0, SEEK_END);
    if (size < 0) {
        fail("cannot map the file: {}", std::strerror(errno));
    }
    const std::shared_ptr<uint8_t> mapping = size > 0 ? source->map(size, false) : nullptr;
    const uint8_t *data = size > 0 ? mapping.get() : reinterpret_cast<const uint8_t *>("");
    // The path works only while the file is open.
    const auto owner =
        std::make_shared<std::pair<std::shared_ptr<Descriptor>, std::shared_ptr<uint8_t>>>(source, mapping);
    return {{data, static_cast<uint64_t>(size), owner}, fmt::format("/dev/fd/{}", source->number())};
}

} // namespace

void Bytes::require(uint64_t offset, uint64_t length, std::string_view what) const {
    if (offset > size || length > size - offset) {
        fail("cut short or damaged: {} needs {} at offset {}, and the data ends at {}", what, counted(length, "byte"),
             grouped(offset), grouped(size));
    }
}

Bytes Bytes::slice(uint64_t offset, uint64_t length, std::string_view what) const {
    require(offset, length, what);
    return {data + offset, length, owner};
}

uint64_t Bytes::number(uint64_t offset, size_t width, bool big_endian) const {
    require(offset, width, "a header field");
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++) {
        value = value << 8 | data[offset + (big_endian ? i : width - 1 - i)];
    }
    return value;
}

Array Bytes::array(uint64_t offset, Type type, Box box, bool big_endian) const {
    const uint64_t count = count_of(box);
    require(offset, checked_product(count, size_of(type)), "the payload");
    Array view = Array::dense(type, std::move(box), data + offset, owner);
    if (!big_endian || size_of(type) == 1) {
        return view;
    }
    const NewArray copy = dense_copy(view);
    swap_bytes(copy.data, count, size_of(type));
    return copy.array;
}

void require_plausible(uint64_t declared, uint64_t stored, uint64_t max_ratio) {
    if (declared / max_ratio > stored) {
        fail("cut short or damaged: it declares {} of values, which its {} cannot hold", counted(declared, "byte"),
             counted(stored, "byte"));
    }
}

File map_file(const std::string &path) {
    const auto source =
        std::make_shared<Descriptor>(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (fstat(source->number(), &status) == 0 && S_ISREG(status.st_mode)) {
        File file = map_whole(source);
        file.path = path == "-" ? file.path : path;
        file.temporary = false;
        return file;
    }
    const std::shared_ptr<Descriptor> spool = Descriptor::temporary();
    std::vector<uint8_t> buffer(stream_buffer_size);
    while (const ssize_t size = ::read(source->number(), buffer.data(), buffer.size())) {
        if (size < 0) {
            fail("{}", std::strerror(errno));
        }
        spool->append(buffer.data(), size);
    }
    return map_whole(spool);
}

bool is_gzip(const Bytes &bytes) {
    // The last byte holds flags, three of which are reserved.
    return bytes.size >= 10 && starts_with(bytes.text(), "\x1f\x8b\x08") && bytes.data[3] < 0x20;
}

File expand_gzip(const Bytes &bytes) {
    const std::shared_ptr<Descriptor> spool = Descriptor::temporary();
    const bool whole = inflate_stream(bytes, [&](const uint8_t *data, size_t size) { spool->append(data, size); });
    File file = map_whole(spool);
    file.gzip_was_cut = !whole;
    return file;
}

bool inflate_stream(const Bytes &bytes, const std::function<void(const uint8_t *, size_t)> &take) {
    constexpr int either_header = 32;
    z_stream stream{};
    if (inflateInit2(&stream, MAX_WBITS + either_header) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream *)> closer(&stream, inflateEnd);
    const std::unique_ptr<uint8_t[]> buffer(new uint8_t[stream_buffer_size]);
    stream.next_in = const_cast<uint8_t *>(bytes.data);
    for (;;) {
        const uint64_t used = stream.next_in - bytes.data;
        report_progress("expanding", used, bytes.size);
        stream.avail_in = std::min<uint64_t>(bytes.size - used, UINT32_MAX);
        stream.next_out = buffer.get();
        stream.avail_out = stream_buffer_size;
        const int result = inflate(&stream, Z_NO_FLUSH);
        if (result == Z_BUF_ERROR) {
            return false;
        }
        if (result != Z_OK && result != Z_STREAM_END) {
            fail("the compressed data is damaged: {}", stream.msg != nullptr ? stream.msg : zError(result));
        }
        take(buffer.get(), stream_buffer_size - stream.avail_out);
        if (result == Z_STREAM_END) {
            // Several gzip streams in a row make one file.
            if (!is_gzip({stream.next_in, stream.avail_in, nullptr})) {
                return true;
            }
            inflateReset(&stream);
        }
    }
}

} // namespace hldump::tool
