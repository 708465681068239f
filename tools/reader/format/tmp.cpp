// tmp: four int32 extents and a type code, then the elements. It does not record the rank.
#include "core/error.h"
#include "core/text.h"
#include "reader/format/formats.h"

namespace hldump::tool {
namespace {

constexpr uint64_t tmp_header_size = 20;
constexpr Type tmp_types[] = {Type::f32, Type::f64, Type::u8,  Type::i8,  Type::u16,
                              Type::i16, Type::u32, Type::i32, Type::u64, Type::i64};

int32_t tmp_field(const Bytes &bytes, int index) {
    return static_cast<int32_t>(bytes.number(4 * index, 4));
}

// Of the whole file, if the header is a valid one.
std::optional<uint64_t> declared_tmp_size(const Bytes &bytes) {
    if (bytes.size < tmp_header_size || bytes.number(16, 4) >= std::size(tmp_types)) {
        return std::nullopt;
    }
    uint64_t size = size_of(tmp_types[tmp_field(bytes, 4)]);
    for (int d = 0; d < 4; d++) {
        if (tmp_field(bytes, d) < 0 || __builtin_mul_overflow(size, tmp_field(bytes, d), &size)) {
            return std::nullopt;
        }
    }
    return tmp_header_size + size;
}

} // namespace

bool is_tmp(const Bytes &bytes) {
    return declared_tmp_size(bytes) == bytes.size;
}

bool starts_like_tmp(const Bytes &start) {
    constexpr uint64_t largest = uint64_t{1} << 40;
    const uint64_t size = declared_tmp_size(start).value_or(0);
    return size >= start.size && size <= largest;
}

void read_tmp(const File &file, Found &found) {
    const Bytes &bytes = file.bytes;
    bytes.require(0, tmp_header_size, "the tmp header");
    if (bytes.number(16, 4) >= std::size(tmp_types)) {
        fail("{} is not one of tmp's type codes, 0 to 9", tmp_field(bytes, 4));
    }
    Coord extents = {tmp_field(bytes, 0), tmp_field(bytes, 1), tmp_field(bytes, 2), tmp_field(bytes, 3)};
    while (extents.size() > 1 && extents.back() == 1) {
        extents.pop_back();
    }
    const Array array = bytes.array(tmp_header_size, tmp_types[tmp_field(bytes, 4)], box_with_extents(extents));
    if (!is_tmp(bytes)) {
        fail("damaged: its {} are more than a {} array of {} takes", counted(bytes.size, "byte"), name_of(array.type),
             box_text(array.box));
    }
    found.stages.push_back(single_record_stage(found.stem, array));
}

} // namespace hldump::tool
