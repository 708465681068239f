// Rows that are a power of two apart compete for one set of the cache. A transpose of bytes would
// then load each line four times, so such rows are first copied side by side.
#pragma once

#include "transpose.h"

namespace {

struct Staging {
    static constexpr int height = cache_line, width = columns_in_one_pass;
    static constexpr ptrdiff_t competing_stride = 2048;

    uint8_t rows[height][width + cache_line];
    ptrdiff_t row_offset[height], source_offset[height];
};

#if HLDUMP_VECTOR_KERNELS

// The last stretch of either side reaches back over the one before, where it would be too short.
HLDUMP_NOINLINE void transpose_staged(const uint8_t *from, uint8_t *to, Loop along, Loop across, Staging &staging) {
    constexpr int n = lanes<uint8_t>, height = Staging::height;
    int32_t column_offset[n];
    for (int i = 0; i < n; i++) {
        column_offset[i] = int32_t(i * along.to);
    }
    for (int i = 0; i < height; i++) {
        staging.row_offset[i] = i * ptrdiff_t(sizeof staging.rows[0]);
        staging.source_offset[i] = i * across.from;
    }
    for (ptrdiff_t columns_done = 0; columns_done < along.extent; columns_done += Staging::width) {
        const ptrdiff_t left = smaller(columns_done, along.extent - n);
        const int width = int(smaller<ptrdiff_t>(Staging::width, along.extent - left));
        const int lines_per_step = int(height * (width / cache_line + 2) * n / width + 1);
        for (ptrdiff_t rows_done = 0; rows_done < across.extent; rows_done += height) {
            const ptrdiff_t top = smaller(rows_done, across.extent - height);
            const ptrdiff_t next_top = smaller(top + height, across.extent - height);
            for (int i = 0; i < height; i++) {
                __builtin_memcpy(staging.rows[i], from + left + (top + i) * across.from, size_t(width));
            }
            RowPrefetcher prefetcher = {from + left + next_top * across.from, staging.source_offset,
                                        staging.source_offset + height, width};
            for (int column = 0; column < width; column += n) {
                const int c = smaller(column, width - n);
                prefetcher.fetch(lines_per_step);
                for (int row = 0; row < height; row += 2 * n) {
                    transpose_squares<uint8_t>(staging.rows[0] + c, staging.row_offset + row,
                                               to + (left + c) * along.to + top + row, column_offset, 2 * n);
                }
            }
        }
    }
}

#endif

} // namespace
