// The one kernel that gains from 256-bit vectors, and the check that the processor has them.
#pragma once

#include "vector.h"

// GCC before 12 cannot join two vectors, and on Windows it does not align the stack for them.
#ifndef HLDUMP_AVX2_KERNELS
#if HLDUMP_VECTOR_KERNELS && defined(__x86_64__) && (defined(__clang__) || __GNUC__ >= 12) && !defined(_WIN32) &&      \
    !defined(HLDUMP_PLATFORM_NONE)
#define HLDUMP_AVX2_KERNELS 1
#else
#define HLDUMP_AVX2_KERNELS 0
#endif
#endif

#if HLDUMP_AVX2_KERNELS

namespace {

struct CpuId {
    uint32_t a, b, c, d;

    explicit CpuId(uint32_t leaf) : a(leaf), b(0), c(0), d(0) {
        __asm__ volatile("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
    }
};

inline bool system_saves_wide_registers() {
    const uint32_t xsave_and_avx = 3U << 27, sse_and_avx_state = 6;
    if ((CpuId(1).c & xsave_and_avx) != xsave_and_avx) {
        return false;
    }
    uint32_t saved = 0;
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    return (saved & sse_and_avx_state) == sse_and_avx_state;
}

// Asks once, since cpuid traps in a virtual machine.
inline bool has_avx2() {
    enum : uint32_t { Unknown, No, Yes };
    static uint32_t answer;
    if (__atomic_load_n(&answer, __ATOMIC_RELAXED) == Unknown) {
        const bool found = CpuId(0).a >= 7 && (CpuId(7).b & 1U << 5) != 0 && system_saves_wide_registers();
        __atomic_store_n(&answer, found ? Yes : No, __ATOMIC_RELAXED);
    }
    return __atomic_load_n(&answer, __ATOMIC_RELAXED) == Yes;
}

// Transposes two squares, one below the other, in the two halves of each vector.
template<typename T>
__attribute__((target("avx2"))) void transpose_two_squares(const uint8_t *from, const ptrdiff_t *from_offset,
                                                           uint8_t *to, const int32_t *to_offset) {
    Vector<T, 32> v[lanes<T>];
    HLDUMP_UNROLL
    for (int i = 0; i < lanes<T>; i++) {
        const auto upper = load<Vector<uint64_t>>(from + from_offset[i]);
        const auto lower = load<Vector<uint64_t>>(from + from_offset[lanes<T> + i]);
        v[i] = Vector<T, 32>(__builtin_shufflevector(upper, lower, 0, 1, 2, 3));
    }
    riffle<log2_of(lanes<T>), T>(v);
    HLDUMP_UNROLL
    for (int i = 0; i < lanes<T>; i++) {
        __builtin_memcpy(to + to_offset[i], &v[i], sizeof v[i]);
    }
}

} // namespace

#endif
