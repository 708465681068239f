// The kernel for permuted layouts. It sees a block as a matrix: a row is contiguous in the source,
// a column in the destination, and either may be made of several loops.
#pragma once

#include "avx2.h"
#include "loops.h"

namespace {

constexpr ptrdiff_t cache_line = 64;
constexpr int columns_in_one_pass = 512;

#if HLDUMP_VECTOR_KERNELS

// Transposes one square of vectors.
template<typename T>
HLDUMP_ALWAYS_INLINE void transpose_square(const uint8_t *from, const ptrdiff_t *from_offset, uint8_t *to,
                                           const int32_t *to_offset) {
    Vector<T> v[lanes<T>];
    HLDUMP_UNROLL
    for (int i = 0; i < lanes<T>; i++) {
        v[i] = load<Vector<T>>(from + from_offset[i]);
    }
    riffle<log2_of(lanes<T>), T>(v);
    HLDUMP_UNROLL
    for (int i = 0; i < lanes<T>; i++) {
        store(to + to_offset[i], v[i]);
    }
}

// Transposes a vector's width of `rows` rows. The last square may overlap the one before.
template<typename T>
HLDUMP_ALWAYS_INLINE void transpose_squares(const uint8_t *from, const ptrdiff_t *from_offset, uint8_t *to,
                                            const int32_t *to_offset, int rows) {
#if HLDUMP_AVX2_KERNELS
    // Larger elements take few shuffles, and wait on memory alone.
    if constexpr (sizeof(T) < 4) {
        if (rows == 2 * lanes<T> && has_avx2()) {
            return transpose_two_squares<T>(from, from_offset, to, to_offset);
        }
    }
#endif
    for (int row = 0; row < rows; row += lanes<T>) {
        const int r = smaller(row, rows - lanes<T>);
        transpose_square<T>(from, from_offset + r, to + r * sizeof(T), to_offset);
    }
}

// The offsets of the lines in one stretch of a matrix's side. The last stretch reaches back over
// the one before where it would be shorter than a vector, so no element needs scalar code.
template<typename Offset, int Capacity, int Lanes>
struct Stretch {
    Odometer next;
    ptrdiff_t Odometer::*side;
    ptrdiff_t total;
    ptrdiff_t start = 0;
    int size = 0;
    Offset offset[Capacity];

    Stretch(const Loops &loops, ptrdiff_t Odometer::*which) : next{loops}, side(which), total(loops.iterations()) {
    }

    bool advance() {
        const int fresh = int(smaller<ptrdiff_t>(total - start - size, Capacity));
        if (fresh == 0) {
            return false;
        }
        const int kept = larger(Lanes - fresh, 0);
        for (int i = 0; i < kept; i++) {
            offset[i] = offset[size - kept + i];
        }
        start += size - kept;
        size = kept + fresh;
        const Loop &inner = next.loops.loop[0];
        const ptrdiff_t step = side == &Odometer::from ? inner.from : inner.to;
        for (int i = kept; i < size; next.advance()) {
            const int count = int(smaller<ptrdiff_t>(size - i, inner.extent - next.index[0]));
            const ptrdiff_t first = next.*side;
            for (int k = 0; k < count; k++) {
                offset[i++] = Offset(first + k * step);
            }
            next.skip(count - 1);
        }
        return true;
    }
};

HLDUMP_ALWAYS_INLINE void prefetch(const uint8_t *address) {
    __builtin_prefetch(address, 0, 2);
}

// Asks for some rows' cache lines, a few at a time and in the order of their addresses.
struct RowPrefetcher {
    const uint8_t *base;
    const ptrdiff_t *row, *end;
    ptrdiff_t row_size;
    ptrdiff_t done = 0;

    HLDUMP_ALWAYS_INLINE void fetch(int lines) {
        for (; lines > 0 && row != end; lines--) {
            prefetch(base + *row + smaller(done, row_size - 1));
            const bool is_last = done >= row_size - 1;
            done = is_last ? 0 : done + cache_line;
            row += is_last ? 1 : 0;
        }
    }
};

// `along` are the loops along a row, and `across` those from row to row. Each has a vector's worth.
template<typename T>
void transpose(const uint8_t *from, uint8_t *to, const Loops &along, const Loops &across) {
    constexpr ptrdiff_t size = sizeof(T);
    constexpr int n = lanes<T>;
    // Each row may be on its own page and in the same cache set, so more rows are slower.
    constexpr int height = size < 4 ? 2 * n : 4 * n;
    // The processor foresees few of these accesses. Distant rows are fetched a stretch ahead, and
    // close ones, which go by quickly, a page. So is the destination, where it fills quickly.
    const bool rows_are_close = magnitude(across.loop[0].from) <= 4 * cache_line;
    for (Stretch<int32_t, columns_in_one_pass, n> columns(along, &Odometer::to); columns.advance();) {
        const uint8_t *source = from + columns.start * size;
        const ptrdiff_t row_size = columns.size * size;
        const int lines_per_step = int(height * (row_size / cache_line + 2) * n / columns.size + 1);
        Stretch<ptrdiff_t, height, n> rows(across, &Odometer::from), next_rows(across, &Odometer::from);
        for (next_rows.advance(); rows.advance();) {
            const int distant = !rows_are_close && next_rows.advance() ? next_rows.size : 0;
            RowPrefetcher prefetcher = {source, next_rows.offset, next_rows.offset + distant, row_size};
            for (int row = 0; rows_are_close && row < rows.size; row++) {
                for (ptrdiff_t at = 0; at < row_size; at += cache_line) {
                    prefetch(source + rows.offset[row] + at + 4096);
                }
            }
            uint8_t *destination = to + rows.start * size;
            for (int column = 0; column < columns.size; column += n) {
                const int c = smaller(column, columns.size - n);
                prefetcher.fetch(lines_per_step);
                for (int i = 0; (rows_are_close || size >= 4) && i < n; i++) {
                    prefetch(destination + columns.offset[c + i] + 3 * cache_line);
                }
                transpose_squares<T>(source + c * size, rows.offset, destination, columns.offset + c, rows.size);
            }
        }
    }
}

#endif

} // namespace
