// tmp, from ImageStack: four int32 extents, an int32 type code, then the elements.
#pragma once

#include "encoder.h"

namespace {

inline uint32_t tmp_type_code(const ElementType &type) {
    if (type.is_float()) {
        return type.size == 8 ? 1 : 0;
    }
    return 2 + 2 * type.size_index() + (type.kind == Kind::Int ? 1 : 0);
}

inline void encode_tmp(Encoder &file) {
    const Array &array = file.array;
    const uint64_t folded = array.count(3);
    if (folded > INT32_MAX) {
        return file.refuse("tmp cannot hold this many elements past the third dimension; use .npy");
    }
    const ElementType &stored = without_halves(array.type);
    for (int d = 0; d < 3; d++) {
        file.out.u32(array.extent_or_1(d));
    }
    file.out.u32(uint32_t(folded));
    file.out.u32(tmp_type_code(stored));
    file.elements(Selection(array, stored));
}

} // namespace
