// Whether the processor has been told to take subnormal floats for zeros.
#pragma once

#include "../base/config.h"

namespace {

inline bool thread_flushes_subnormals() {
#if defined(__x86_64__) || defined(__i386__)
    constexpr uint32_t flush_to_zero = 1U << 15, denormals_are_zero = 1U << 6;
    uint32_t mxcsr = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr));
    return (mxcsr & (flush_to_zero | denormals_are_zero)) != 0;
#elif defined(__aarch64__)
    constexpr uint64_t flush_to_zero = 1U << 24, flush_inputs_to_zero = 1U << 0;
    uint64_t fpcr = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return (fpcr & (flush_to_zero | flush_inputs_to_zero)) != 0;
#elif defined(__arm__)
    // Its vector units flush in any mode, and the mode cannot be read where there is no float unit.
    return true;
#else
    return false;
#endif
}

uint32_t has_seen_flushing;

// A pool's threads keep the mode of the call that started them, so one call's mode can count for all later ones.
inline void note_float_mode() {
    if (thread_flushes_subnormals()) {
        __atomic_store_n(&has_seen_flushing, 1, __ATOMIC_RELAXED);
    }
}

inline bool may_flush_subnormals() {
    return __atomic_load_n(&has_seen_flushing, __ATOMIC_RELAXED) != 0;
}

} // namespace
