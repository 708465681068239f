// float16 and bfloat16 to float32, keeping every bit of a NaN.
#pragma once

#include "vector.h"
#include "view.h"

namespace {

// `Bits` and `Float` are both scalars or both vectors. No step meets a subnormal float, so
// flush-to-zero modes change nothing.
template<typename Bits, typename Float>
HLDUMP_ALWAYS_INLINE Bits float16_to_float32(Bits half) {
    const uint32_t all_ones = 0x1FU << 23, rebias = (127U - 15) << 23;
    const Bits shifted = (half & 0x7FFF) << 13;
    const Bits exponent = shifted & all_ones;
    const Bits normal = shifted + rebias;
    // A subnormal is read with a leading one, which is then taken away.
    const Bits with_one = normal + (1U << 23);
    const Float subnormal = load<Float>(&with_one) - 0x1p-14F;
    const Bits bits = exponent == all_ones ? normal + rebias : normal;
    // The mask is for rounding down, where 1 - 1 is -0.
    return (half & 0x8000) << 16 | (exponent == 0 ? load<Bits>(&subnormal) & 0x7FFFFFFF : bits);
}

// `from` may be the upper half of the destination.
inline void widen(const uint8_t *from, uint8_t *to, ptrdiff_t count, View::Widen kind) {
    const bool is_bfloat = kind == View::Widen::BFloat16;
    ptrdiff_t i = 0;
#if HLDUMP_VECTOR_KERNELS
    using Words = Vector<uint32_t>;
    for (; i + 8 <= count; i += 8) {
        Vector<uint16_t> v[2] = {load<Vector<uint16_t>>(from + 2 * i), {}};
        riffle<1, uint16_t>(v);
        HLDUMP_UNROLL
        for (int k = 0; k < 2; k++) {
            store(to + 4 * i + 16 * k,
                  is_bfloat ? Words(v[k]) << 16 : float16_to_float32<Words, Vector<float>>(Words(v[k])));
        }
    }
#endif
    for (; i < count; i++) {
        const uint32_t half = load<uint16_t>(from + 2 * i);
        store(to + 4 * i, is_bfloat ? half << 16 : float16_to_float32<uint32_t, float>(half));
    }
}

} // namespace
