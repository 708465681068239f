// Picks the kernel for a block. Each try_ function copies the block and returns true, or returns
// false and leaves a block that copies the same.
#pragma once

#include "row_kernels.h"
#include "staged_transpose.h"

namespace {

#if HLDUMP_VECTOR_KERNELS

template<typename T>
bool try_reverse(Copy &copy) {
    if (copy.loops.loop[0].from != -ptrdiff_t(sizeof(T)) || copy.loops.loop[0].extent < lanes<T>) {
        return false;
    }
    const ptrdiff_t count = copy.loops.take(0).extent;
    copy.repeat([&](const uint8_t *from, uint8_t *to) { copy_reversed<T>(from, to, count); });
    return true;
}

template<typename T, int Channels>
bool try_deinterleave(Copy &copy) {
    constexpr ptrdiff_t size = sizeof(T);
    if (copy.loops.loop[0].from != Channels * size || copy.loops.loop[0].extent <= 2 * lanes<T>) {
        return false;
    }
    const ptrdiff_t count = copy.loops.take(0).extent;
    const int found = copy.loops.find(size);
    const bool has_channels = found >= 0 && copy.loops.loop[found].extent <= Channels;
    const Loop channels = has_channels ? copy.loops.take(found) : Loop{1, size, 0};
    copy.repeat([&](const uint8_t *from, uint8_t *to) { deinterleave<T, Channels>(from, to, count, channels); });
    return true;
}

template<typename T, int Channels>
bool try_interleave(Copy &copy) {
    const Loop *loop = copy.loops.loop;
    if (copy.loops.count < 2 || loop[0].extent != Channels || loop[1].from != ptrdiff_t(sizeof(T)) ||
        loop[1].to != Channels * ptrdiff_t(sizeof(T)) || loop[1].extent < 2 * lanes<T>) {
        return false;
    }
    const ptrdiff_t apart = copy.loops.take(0).from;
    const ptrdiff_t count = copy.loops.take(0).extent;
    copy.repeat([&](const uint8_t *from, uint8_t *to) { interleave<T, Channels>(from, to, count, apart); });
    return true;
}

template<typename T>
HLDUMP_NOINLINE bool try_transpose(const Copy &original) {
    constexpr ptrdiff_t size = sizeof(T);
    Copy copy = original;
    Loops along, across;
    across.add(copy.loops.take(0));
    // The shorter side takes the next loop that continues it, until neither can.
    for (;;) {
        const int next_along = copy.loops.find(along.iterations() * size);
        const bool across_goes_on = copy.loops.count > 0 && copy.loops.loop[0].to == across.iterations() * size;
        if (next_along >= 0 && (!across_goes_on || next_along > 0 || along.iterations() <= across.iterations())) {
            along.add(copy.loops.take(next_along));
        } else if (across_goes_on) {
            across.add(copy.loops.take(0));
        } else {
            break;
        }
    }
    if (along.iterations() < lanes<T> || across.iterations() < lanes<T>) {
        return false;
    }
    copy.repeat([&](const uint8_t *from, uint8_t *to) { transpose<T>(from, to, along, across); });
    return true;
}

inline bool try_staged_transpose(Copy &copy) {
    const Loop across = copy.loops.loop[0];
    const int found = copy.loops.find(1, 1);
    if (copy.staging == nullptr || across.from == 0 || across.from % Staging::competing_stride != 0 ||
        across.extent < Staging::height || found < 0 || copy.loops.loop[found].extent < cache_line) {
        return false;
    }
    const Loop along = copy.loops.take(found);
    copy.loops.take(0);
    copy.repeat([&](const uint8_t *from, uint8_t *to) { transpose_staged(from, to, along, across, *copy.staging); });
    return true;
}

template<typename T>
bool try_vector_kernels(Copy &copy) {
    // An outer loop may run in either direction, and the kernels want the source's upward.
    for (int i = 1; i < copy.loops.count; i++) {
        Loop &loop = copy.loops.loop[i];
        if (loop.from < 0) {
            copy.from += (loop.extent - 1) * loop.from;
            copy.to += (loop.extent - 1) * loop.to;
            loop = {loop.extent, -loop.from, -loop.to};
        }
    }
    if constexpr (sizeof(T) == 1) {
        // The first is for the byte planes of 64-bit elements.
        if (try_deinterleave<T, 8>(copy) || try_staged_transpose(copy)) {
            return true;
        }
    }
    // A block that small may be on the stack, which has no room for the transpose's tables as well.
    const bool is_large = copy.loops.iterations() * sizeof(T) > stack_scratch_bytes;
    return try_reverse<T>(copy) || try_deinterleave<T, 2>(copy) || try_deinterleave<T, 3>(copy) ||
           try_deinterleave<T, 4>(copy) || try_interleave<T, 2>(copy) || try_interleave<T, 3>(copy) ||
           try_interleave<T, 4>(copy) || (is_large && try_transpose<T>(copy));
}

#endif

template<typename T>
void copy_one_by_one(Copy &copy) {
    const Loop *loop = copy.loops.loop;
    const bool second_is_better = copy.loops.count > 1 && loop[0].extent < 8 && loop[1].extent > loop[0].extent;
    const Loop inner = copy.loops.take(second_is_better ? 1 : 0);
    // Where another loop stays on the cache lines that the inner one jumps between, it goes inside.
    int nearest = -1;
    for (int i = 0; !favours_size && i < copy.loops.count && magnitude(inner.from) > 32; i++) {
        nearest = magnitude(loop[i].from) < magnitude(nearest < 0 ? inner.from : loop[nearest].from) ? i : nearest;
    }
    const Loop middle = nearest >= 0 ? copy.loops.take(nearest) : Loop{1, 0, 0};
    const ptrdiff_t stretch = nearest >= 0 ? 32 : inner.extent;
    copy.repeat([&](const uint8_t *from, uint8_t *to) {
        for (ptrdiff_t start = 0; start < inner.extent; start += stretch) {
            const Loop part = {smaller(stretch, inner.extent - start), inner.from, inner.to};
            for (ptrdiff_t i = 0; i < middle.extent; i++) {
                copy_strided<T>(from + start * inner.from + i * middle.from, to + start * inner.to + i * middle.to,
                                part);
            }
        }
    });
}

template<typename T>
void copy_elements(Copy &copy) {
#if HLDUMP_VECTOR_KERNELS
    if (try_vector_kernels<T>(copy)) {
        return;
    }
#endif
    copy_one_by_one<T>(copy);
}

// The first loop's elements are adjacent in the destination.
inline void copy_block(Copy &copy) {
    const Loop &first = copy.loops.loop[0];
    if (first.from == copy.element_size) {
        const ptrdiff_t row_size = first.extent * copy.element_size;
        if (row_size >= 16 || copy.loops.count == 1) {
            copy.loops.take(0);
            return copy.repeat([&](const uint8_t *from, uint8_t *to) { __builtin_memcpy(to, from, row_size); });
        }
        // A short row moves as one element.
        if ((row_size & (row_size - 1)) == 0 && copy.loops.loop[1].to == row_size) {
            copy.loops.take(0);
            copy.element_size = int(row_size);
        }
    }
    switch (copy.element_size) {
    case 1:
        return copy_elements<uint8_t>(copy);
    case 2:
        return copy_elements<uint16_t>(copy);
    case 4:
        return copy_elements<uint32_t>(copy);
    default:
        return copy_elements<uint64_t>(copy);
    }
}

} // namespace
