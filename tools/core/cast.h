// Changes an array's element type.
#pragma once

#include <string_view>

#include "core/array.h"

namespace hldump::tool {

// A type as users name it: an element type, or "fixed16:E", an int16 worth value / 2^(15-E).
struct Encoding {
    Type type = Type::u8;
    std::optional<int> fraction_bits;
};

Encoding parse_encoding(std::string_view text);

struct CastLosses {
    uint64_t saturated = 0;  // clamped to an integer type's range
    uint64_t nans = 0;       // NaN, which became 0
    uint64_t overflowed = 0; // finite, but became Inf
};

// To a float type, rounds to nearest with halves to even. To an integer type, rounds halves away
// from zero and saturates. To bool, gives whether the value is not 0.
Scalar cast(Scalar value, Type type, CastLosses &losses);

// Nothing where an integer type would change the value, or a float type would overflow.
std::optional<Scalar> cast_if_it_fits(Scalar value, Type type);

// Casts each element, multiplied by 2^exponent. Returns `source` itself where nothing changes.
Array cast(const Array &source, Type type, CastLosses &losses, int exponent = 0);
Array cast(const Array &source, Type type);

} // namespace hldump::tool
