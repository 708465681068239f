// What the interpreter needs to know of each type, in a form that inlines.
#pragma once

#include <cfloat>
#include <cmath>

#include "core/element.h"

namespace hldump::tool::ir {

__extension__ using UInt128 = unsigned __int128;

constexpr bool is_real(Type type) {
    return type >= Type::f16;
}

constexpr bool is_signed(Type type) {
    return type >= Type::i8 && type <= Type::i64;
}

inline constexpr int type_bits[] = {1, 8, 16, 32, 64, 8, 16, 32, 64, 16, 16, 32, 64};

constexpr int bits_of(Type type) {
    return type_bits[static_cast<int>(type)];
}

// Halide leaves overflow of these undefined. The other integers wrap.
constexpr bool must_not_overflow(Type type) {
    return type == Type::i32 || type == Type::i64;
}

constexpr Int128 lowest_of(Type type) {
    return is_signed(type) ? -(Int128{1} << (bits_of(type) - 1)) : 0;
}

constexpr Int128 highest_of(Type type) {
    return (Int128{1} << (bits_of(type) - (is_signed(type) ? 1 : 0))) - 1;
}

constexpr bool fits(Type type, Int128 value) {
    return value >= lowest_of(type) && value <= highest_of(type);
}

constexpr Int128 wrapped_to(Type type, Int128 value) {
    const UInt128 above_lowest = static_cast<UInt128>(value) - static_cast<UInt128>(lowest_of(type));
    return static_cast<Int128>(above_lowest & ((UInt128{1} << bits_of(type)) - 1)) + lowest_of(type);
}

constexpr Int128 saturated_to(Type type, Int128 value) {
    return value < lowest_of(type) ? lowest_of(type) : value > highest_of(type) ? highest_of(type) : value;
}

struct Precision {
    // The relative error allowed for one rounding. It is twice the true one, and for float64 twice
    // that, since the interpreter's own arithmetic then rounds as much.
    double unit;
    double tiny;     // the absolute error allowed near 0, where some targets flush
    double largest;  // finite value
    double integers; // all up to this are exact
};

constexpr Precision precision_of(Type type) {
    switch (type) {
    case Type::f16:
        return {0x1p-10, 0x1p-24, 65504, 0x1p11};
    case Type::bf16:
        return {0x1p-7, FLT_MIN, 0x1.fep127, 0x1p8};
    case Type::f32:
        return {0x1p-23, FLT_MIN, FLT_MAX, 0x1p24};
    default:
        return {0x1p-51, DBL_MIN, DBL_MAX, 0x1p53};
    }
}

inline double rounded_to(Type type, double value) {
    return type == Type::f64   ? value
           : type == Type::f32 ? static_cast<float>(value)
                               : round_to_float(type, value).to_double();
}

inline Scalar integer_scalar(Type type, Int128 value) {
    return {type, static_cast<uint64_t>(static_cast<UInt128>(value) & ((UInt128{1} << bits_of(type)) - 1))};
}

} // namespace hldump::tool::ir
