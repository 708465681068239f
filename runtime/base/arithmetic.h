// Small integer and memory helpers, since there is no standard library.
#pragma once

#include "config.h"

namespace {

template<typename T>
constexpr T smaller(T a, T b) {
    return b < a ? b : a;
}

template<typename T>
constexpr T larger(T a, T b) {
    return a < b ? b : a;
}

template<typename T>
constexpr T magnitude(T a) {
    return a < 0 ? -a : a;
}

template<typename T>
constexpr T divide_up(T a, T b) {
    return (a + b - 1) / b;
}

// `multiple` is a power of two.
constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) & ~(multiple - 1);
}

// Stands for any size that overflowed. Sums of a few smaller ones still fit in 63 bits.
constexpr uint64_t too_large = uint64_t(1) << 60;

inline uint64_t checked_product(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? too_large : smaller(product, too_large);
}

template<typename T>
HLDUMP_ALWAYS_INLINE T load(const void *from) {
    T value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

template<typename T>
HLDUMP_ALWAYS_INLINE void store(void *to, const T &value) {
    __builtin_memcpy(to, &value, sizeof value);
}

} // namespace
