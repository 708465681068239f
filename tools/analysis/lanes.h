// Four doubles or eight floats at a time. Compilers do not vectorise sums and extremes of floats by themselves.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hldump::tool {

constexpr size_t lane_count = 4;

// Spelled out, since alignof(Reals) is less outside a function that is compiled for AVX.
constexpr size_t lane_alignment = 32;

using Reals = double __attribute__((vector_size(lane_count * sizeof(double)), may_alias));
// A comparison gives -1 in the lanes where it holds.
using Flags = int64_t __attribute__((vector_size(lane_count * sizeof(double)), may_alias));

constexpr size_t float_lanes = 2 * lane_count;

using Floats = float __attribute__((vector_size(float_lanes * sizeof(float))));
using FloatFlags = int32_t __attribute__((vector_size(float_lanes * sizeof(float))));
using FloatBits = uint32_t __attribute__((vector_size(float_lanes * sizeof(float))));

// Repeats `value` up to a multiple of `multiple`, and returns that length.
inline size_t pad(double *values, size_t count, size_t multiple, double value) {
    for (; count % multiple != 0; count++) {
        values[count] = value;
    }
    return count;
}

} // namespace hldump::tool
