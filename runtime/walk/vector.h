// 128-bit vectors in the compiler's own notation, which needs no header and suits SSE2 and NEON.
#pragma once

#include "../base/arithmetic.h"

#ifndef HLDUMP_VECTOR_KERNELS
#if (defined(__SSE2__) || defined(__ARM_NEON) || defined(__wasm_simd128__)) && !defined(__OPTIMIZE_SIZE__)
#define HLDUMP_VECTOR_KERNELS 1
#else
#define HLDUMP_VECTOR_KERNELS 0
#endif
#endif

#if HLDUMP_VECTOR_KERNELS

// Arrays of vectors stay in registers only if every loop over them is unrolled.
#define HLDUMP_UNROLL _Pragma("GCC unroll 16")

namespace {

template<typename T, int Bytes>
struct VectorOf {
    typedef T Type __attribute__((vector_size(Bytes)));
};
template<typename T, int Bytes = 16>
using Vector = typename VectorOf<T, Bytes>::Type;

template<typename T>
constexpr int lanes = 16 / sizeof(T);

constexpr int log2_of(int power) {
    return power == 1 ? 0 : 1 + log2_of(power / 2);
}

// Lane i of the result is lane Pattern::lane(i, lanes) of `a` followed by `b`. A wider vector is
// shuffled 128 bits at a time, and goes by reference because its calling convention varies.
template<typename Pattern, typename T, typename V, int... Lane>
HLDUMP_ALWAYS_INLINE void shuffle(V &result, const V &a, const V &b) {
    constexpr int i = sizeof...(Lane), n = lanes<T>, all = sizeof(V) / sizeof(T);
    if constexpr (i < all) {
        constexpr int lane = Pattern::lane(i % n, n);
        shuffle<Pattern, T, V, Lane..., lane / n * all + i / n * n + lane % n>(result, a, b);
    } else {
#ifdef __clang__
        result = __builtin_shufflevector(a, b, Lane...);
#else
        result = __builtin_shuffle(a, b, V{Lane...});
#endif
    }
}

template<int Half>
struct Zip {
    static constexpr int lane(int i, int count) {
        return Half * count / 2 + i / 2 + i % 2 * count;
    }
};

template<int Parity>
struct Unzip {
    static constexpr int lane(int i, int /*count*/) {
        return 2 * i + Parity;
    }
};

struct Reverse {
    static constexpr int lane(int i, int count) {
        return count - 1 - i;
    }
};

// Riffles the two halves of `v` together, like a deck of cards. With n elements in all, a round
// moves element p to 2p mod (n - 1), so k rounds transpose a matrix of 2^k rows. That covers
// transposing and deinterleaving with the one shuffle that SSE2 has for every element size.
template<int Rounds, typename T, typename V, int Count>
HLDUMP_ALWAYS_INLINE void riffle(V (&v)[Count]) {
    if constexpr (Rounds > 0) {
        V next[Count];
        HLDUMP_UNROLL
        for (int i = 0; i < Count / 2; i++) {
            shuffle<Zip<0>, T>(next[2 * i], v[i], v[i + Count / 2]);
            shuffle<Zip<1>, T>(next[2 * i + 1], v[i], v[i + Count / 2]);
        }
        riffle<Rounds - 1, T>(next);
        HLDUMP_UNROLL
        for (int i = 0; i < Count; i++) {
            v[i] = next[i];
        }
    }
}

// Undoes riffle, so k rounds transpose a matrix of 2^k columns.
template<int Rounds, typename T, int Count>
HLDUMP_ALWAYS_INLINE void unriffle(Vector<T> (&v)[Count]) {
    if constexpr (Rounds > 0) {
        Vector<T> next[Count];
        HLDUMP_UNROLL
        for (int i = 0; i < Count / 2; i++) {
            shuffle<Unzip<0>, T>(next[i], v[2 * i], v[2 * i + 1]);
            shuffle<Unzip<1>, T>(next[i + Count / 2], v[2 * i], v[2 * i + 1]);
        }
        unriffle<Rounds - 1, T>(next);
        HLDUMP_UNROLL
        for (int i = 0; i < Count; i++) {
            v[i] = next[i];
        }
    }
}

} // namespace

#endif
