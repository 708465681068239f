// 32 bytes of elements at a time. Compilers do not vectorise sums and extremes of floats by themselves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace hldump::tool {

constexpr size_t lane_count = 4;

// Spelled out, since alignof(Reals) is less outside a function that is compiled for AVX.
constexpr size_t lane_alignment = 32;

using Reals = double __attribute__((vector_size(lane_count * sizeof(double)), may_alias));
// A comparison gives -1 in the lanes where it holds.
using Flags = int64_t __attribute__((vector_size(lane_count * sizeof(double)), may_alias));

constexpr size_t float_lanes = 2 * lane_count;

template<typename T, size_t Count = lane_alignment / sizeof(T)>
struct LanesOf {
    typedef T Type __attribute__((vector_size(Count * sizeof(T))));
};
template<typename T, size_t Count = lane_alignment / sizeof(T)>
using Lanes = typename LanesOf<T, Count>::Type;

using Floats = Lanes<float>;
using FloatFlags = Lanes<int32_t>;
using FloatBits = Lanes<uint32_t>;

// Also asks for the next page, where the processor's own prefetching stops.
template<typename Vector>
[[gnu::always_inline]] inline void load_and_prefetch(Vector &lanes, const uint8_t *address) {
    std::memcpy(&lanes, address, sizeof lanes);
    __builtin_prefetch(address + 4096);
}

// Widens the 8-bit or 16-bit integers at one position of each 32-bit lane.
template<typename T>
[[gnu::always_inline]] inline void widen_part(Lanes<int32_t> &wide, const Lanes<T> &narrow, size_t part) {
    constexpr int bits = 8 * sizeof(T);
    const Lanes<uint32_t> words = reinterpret_cast<Lanes<uint32_t>>(narrow);
    if constexpr (std::is_signed_v<T>) {
        wide = reinterpret_cast<Lanes<int32_t>>(words << (32 - bits * (part + 1))) >> (32 - bits);
    } else {
        wide = reinterpret_cast<Lanes<int32_t>>(words >> bits * part & ((1U << bits) - 1));
    }
}

// Repeats `value` up to a multiple of `multiple`, and returns that length.
inline size_t pad(double *values, size_t count, size_t multiple, double value) {
    for (; count % multiple != 0; count++) {
        values[count] = value;
    }
    return count;
}

} // namespace hldump::tool
