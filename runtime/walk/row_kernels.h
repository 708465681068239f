// Kernels that go along one row: strided, reversed, and to or from interleaved channels.
// None reads outside the span from its first element to its last.
#pragma once

#include "loops.h"
#include "vector.h"

namespace {

// The general kernel.
template<typename T>
void copy_strided(const uint8_t *from, uint8_t *to, Loop loop) {
    for (ptrdiff_t i = 0; i < loop.extent; i++) {
        store(to + i * loop.to, load<T>(from + i * loop.from));
    }
}

#if HLDUMP_VECTOR_KERNELS

template<typename T>
HLDUMP_ALWAYS_INLINE Vector<T> reversed(Vector<T> v) {
    if constexpr (sizeof(T) < 4) {
        // SSE2 cannot shuffle bytes, so reverse the 32-bit lanes and then swap within them.
        const auto words = reversed<uint32_t>(Vector<uint32_t>(v));
        const auto halves = Vector<uint16_t>(words << 16 | words >> 16);
        return Vector<T>(sizeof(T) == 2 ? halves : halves << 8 | halves >> 8);
    } else {
        shuffle<Reverse, T>(v, v, v);
        return v;
    }
}

// `from` is the row's last element in memory.
template<typename T>
void copy_reversed(const uint8_t *from, uint8_t *to, ptrdiff_t count) {
    constexpr ptrdiff_t size = sizeof(T);
    ptrdiff_t i = 0;
    for (; i + lanes<T> <= count; i += lanes<T>) {
        store(to + i * size, reversed<T>(load<Vector<T>>(from - (i + lanes<T> - 1) * size)));
    }
    if (i < count) {
        copy_strided<T>(from - i * size, to + i * size, {count - i, -size, size});
    }
}

// From `count` pixels of `Channels` elements, copies the first channels.extent to rows that are
// channels.to apart.
template<typename T, int Channels>
void deinterleave(const uint8_t *from, uint8_t *to, ptrdiff_t count, Loop channels) {
    constexpr ptrdiff_t size = sizeof(T);
    constexpr int step = 2 * lanes<T>;
    // The last pixel's other channels may lie past the end of the buffer.
    const ptrdiff_t whole_pixels = channels.extent == Channels ? count : count - 1;
    ptrdiff_t i = 0;
    for (; i + step <= whole_pixels; i += step) {
        Vector<T> v[2 * Channels];
        HLDUMP_UNROLL
        for (int k = 0; k < 2 * Channels; k++) {
            v[k] = load<Vector<T>>(from + i * Channels * size + 16 * k);
        }
        riffle<log2_of(step), T>(v);
        HLDUMP_UNROLL
        for (int c = 0; c < Channels; c++) {
            if (c < channels.extent) {
                store(to + c * channels.to + i * size, v[2 * c]);
                store(to + c * channels.to + i * size + 16, v[2 * c + 1]);
            }
        }
    }
    for (int c = 0; c < channels.extent && i < count; c++) {
        copy_strided<T>(from + (i * Channels + c) * size, to + c * channels.to + i * size,
                        {count - i, Channels * size, size});
    }
}

// Makes `count` pixels from `Channels` rows that are `apart` bytes from each other.
template<typename T, int Channels>
void interleave(const uint8_t *from, uint8_t *to, ptrdiff_t count, ptrdiff_t apart) {
    constexpr ptrdiff_t size = sizeof(T);
    constexpr int step = 2 * lanes<T>;
    ptrdiff_t i = 0;
    for (; i + step <= count; i += step) {
        Vector<T> v[2 * Channels];
        HLDUMP_UNROLL
        for (int k = 0; k < 2 * Channels; k++) {
            v[k] = load<Vector<T>>(from + k / 2 * apart + i * size + k % 2 * 16);
        }
        if constexpr (Channels == 3) {
            unriffle<log2_of(step), T>(v);
        } else {
            riffle<log2_of(Channels), T>(v);
        }
        HLDUMP_UNROLL
        for (int k = 0; k < 2 * Channels; k++) {
            store(to + i * Channels * size + 16 * k, v[k]);
        }
    }
    for (int c = 0; c < Channels && i < count; c++) {
        copy_strided<T>(from + c * apart + i * size, to + (i * Channels + c) * size,
                        {count - i, size, Channels * size});
    }
}

#endif

} // namespace
