// A bounds-checked piece of a file, and the ways to get one.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/array.h"

namespace hldump::tool {

// Deflate cannot shrink anything by more than this.
constexpr uint64_t max_deflate_ratio = 1032;

struct Bytes {
    const uint8_t *data = nullptr;
    uint64_t size = 0;
    std::shared_ptr<const void> owner;

    std::string_view text() const {
        return {reinterpret_cast<const char *>(data), static_cast<size_t>(size)};
    }
    // Each of these refuses to go past the end. `what` names the part for that message.
    void require(uint64_t offset, uint64_t length, std::string_view what) const;
    Bytes slice(uint64_t offset, uint64_t length, std::string_view what) const;
    uint64_t number(uint64_t offset, size_t width, bool big_endian = false) const;
    // A dense view. Big-endian elements are copied.
    Array array(uint64_t offset, Type type, Box box, bool big_endian = false) const;
};

// Refuses a declared size that `stored` bytes cannot expand to.
void require_plausible(uint64_t declared, uint64_t stored, uint64_t max_ratio);

struct File {
    Bytes bytes;
    std::string path;          // opens the same bytes, for libraries that want a path
    bool temporary = true;     // the file behind that path has no name of its own
    bool gzip_was_cut = false; // the bytes are what a truncated gzip stream held
};

// Maps a file. A pipe, or "-" for standard input, goes through a temporary file.
File map_file(const std::string &path);

bool is_gzip(const Bytes &bytes);
// Expands gzip content into a temporary file, and maps that.
File expand_gzip(const Bytes &bytes);

// Passes what a zlib or gzip stream holds to `take`, and verifies its checksum. Returns false if
// the stream is cut short.
bool inflate_stream(const Bytes &bytes, const std::function<void(const uint8_t *, size_t)> &take);

} // namespace hldump::tool
