#include "reader/bytes.h"

#include "core/error.h"
#include "core/text.h"

namespace hldump::tool {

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

std::string unwritten_obstacle(uint64_t size) {
    return size <= max_unwritten_size
               ? ""
               : fmt::format(
                     "most of its {} were never written, and the limit for that is {} GiB; save the part that was",
                     counted(size, "byte"), max_unwritten_size >> 30);
}

} // namespace hldump::tool
