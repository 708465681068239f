// The kernel for permuted layouts. It sees a block as a matrix: a row is contiguous in the source,
// a column in the destination, and either may be made of several loops.
#pragma once

#include "loops.h"
#include "vector.h"

#if HLDUMP_VECTOR_KERNELS

namespace {

constexpr int cache_line = 64;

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
        for (int i = kept; i < size; i++) {
            offset[i] = Offset(next.*side);
            next.advance();
        }
        return true;
    }
};

// `along` are the loops along a row, and `across` those from row to row. Each has a vector's worth.
template<typename T>
void transpose(const uint8_t *from, uint8_t *to, const Loops &along, const Loops &across) {
    constexpr ptrdiff_t size = sizeof(T);
    constexpr int n = lanes<T>;
    constexpr int height = smaller<int>(64, 2 * cache_line / size);
    // The processor foresees neither side's accesses, unless the source's rows lie close together.
    const bool rows_are_far_apart = magnitude(across.loop[0].from) > 4 * cache_line;
    for (Stretch<int32_t, 256, n> columns(along, &Odometer::to); columns.advance();) {
        const uint8_t *source = from + columns.start * size;
        Stretch<ptrdiff_t, height, n> rows(across, &Odometer::from), next_rows(across, &Odometer::from);
        for (next_rows.advance(); rows.advance();) {
            const bool fetch_next_rows = rows_are_far_apart && next_rows.advance();
            uint8_t *destination = to + rows.start * size;
            for (int column = 0; column < columns.size; column += n) {
                const int c = smaller(column, columns.size - n);
                // A cache line is four squares wide, so each asks for a quarter of the rows.
                for (int row = column / n % 4; fetch_next_rows && row < next_rows.size; row += 4) {
                    __builtin_prefetch(source + next_rows.offset[row] + c * size);
                }
                for (int i = 0; i < n; i++) {
                    for (int ahead = cache_line - 1; ahead < height * size; ahead += cache_line) {
                        __builtin_prefetch(destination + columns.offset[c + i] + height * size + ahead, 1);
                    }
                }
                for (int row = 0; row < rows.size; row += n) {
                    const int r = smaller(row, rows.size - n);
                    transpose_square<T>(source + c * size, rows.offset + r, destination + r * size, columns.offset + c);
                }
            }
        }
    }
}

} // namespace

#endif
