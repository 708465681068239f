// Walks arrays in Halide's order, whatever their strides, in pieces that a plain loop can take.
#pragma once

#include <array>
#include <functional>
#include <initializer_list>

#include "core/array.h"

namespace hldump::tool {

constexpr size_t max_walked_arrays = 4;

// Evenly spaced elements at the same coordinates of each array.
struct Row {
    uint64_t index; // of the first, within the box
    uint64_t count;
    std::array<const uint8_t *, max_walked_arrays> start;
};

class Rows {
public:
    // Each array covers the box, or is null. Dimensions that are contiguous in all make one row.
    Rows(const Box &box, std::initializer_list<const Array *> arrays);

    // Bytes between the elements of a row.
    int64_t step(size_t array) const {
        return loops_[0].strides[array];
    }
    // Visits the elements with indices in [begin, end) until `visit` returns false.
    void for_each(uint64_t begin, uint64_t end, const std::function<bool(const Row &)> &visit) const;

private:
    struct Loop {
        uint64_t extent;
        std::array<int64_t, max_walked_arrays> strides;
    };
    std::array<const uint8_t *, max_walked_arrays> origin_{};
    std::vector<Loop> loops_;
};

void copy_elements(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t from_step, uint64_t count,
                   size_t element_size);

// Small enough that a few blocks of doubles stay in the first-level cache.
constexpr size_t block_size = 512;

// Up to block_size dense elements with consecutive indices, all computed. They need not be aligned.
struct Block {
    uint64_t index;
    size_t count;
    const uint8_t *a;
    const uint8_t *b;
};

// Visits what `a`, and `b` unless it is null, both computed among the box's indices [begin, end),
// until `visit` returns false.
void for_each_block(const Box &box, const Values &a, const Values *b, uint64_t begin, uint64_t end,
                    const std::function<bool(const Block &)> &visit);

} // namespace hldump::tool
