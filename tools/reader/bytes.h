// A bounds-checked piece of a file.
#pragma once

#include <memory>
#include <string_view>

#include "core/array.h"

namespace hldump::tool {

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

// Tiles and chunks that were never written take no room in a file, but do once they are read.
inline uint64_t max_unwritten_size = uint64_t{16} << 30;
// Why a file with this many such bytes is not read, or nothing if it is.
std::string unwritten_obstacle(uint64_t size);

} // namespace hldump::tool
