// What loops over lanes need in order to vectorize well.
#pragma once

#include "eval/kernels/lanes.h"

// As HLDUMP_KERNEL, for the few loops that take most of the time. A lane is 64 bits, so width tells.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define HLDUMP_WIDE_KERNEL __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define HLDUMP_WIDE_KERNEL
#endif

namespace hldump::tool::eval {

// AVX2 has no conversions between doubles and 64-bit integers.
// Adding this to an integer of magnitude under 2^51 leaves it in the low bits of the sum.
constexpr double conversion_bias = 0x1.8p52;
constexpr uint64_t conversion_bias_bits = 0x4338000000000000;

[[gnu::always_inline]] inline double small_to_real(int64_t integer) {
    const uint64_t bits = static_cast<uint64_t>(integer) + conversion_bias_bits;
    return load_as<double>(&bits) - conversion_bias;
}

[[gnu::always_inline]] inline int64_t small_to_integer(double whole) {
    const double biased = whole + conversion_bias;
    return static_cast<int64_t>(load_as<uint64_t>(&biased) - conversion_bias_bits);
}

} // namespace hldump::tool::eval
