// raw: the elements alone, as they are, or inside gzip.
#pragma once

#include "encoder.h"

namespace {

inline void encode_raw(Encoder &file) {
    file.elements(Selection(file.array, file.array.type));
}

inline void encode_raw_gzip(Encoder &file) {
    file.pieces({1, [](Encoder &piece, uint64_t) { encode_raw(piece); }, Pieces::Wrapper::Gzip});
}

} // namespace
