// What a buffer holds, apart from where: all that a format may depend on.
#pragma once

#include "element_type.h"
#include "text.h"

namespace {

struct Array {
    ElementType type;
    int rank;
    int32_t min[max_rank];
    int32_t extent[max_rank];
    Text name;

    int32_t extent_or_1(int dimension) const {
        return dimension < rank ? extent[dimension] : 1;
    }

    // The number of elements over the dimensions from `first` up, or too_large.
    uint64_t count(int first = 0) const {
        uint64_t product = 1;
        for (int d = first; d < rank; d++) {
            product = checked_product(product, uint64_t(extent[d]));
        }
        return product;
    }
};

// A box of an array's elements, and the order to write them in.
struct Selection {
    struct Range {
        int32_t start, extent;
    };
    static constexpr int8_t whole_elements = -1;
    static constexpr int8_t all_byte_planes = -2;

    Range range[max_rank];
    int8_t fastest = 0; // this dimension varies fastest, then the others in order
    bool widen = false; // 16-bit floats become float32
    // Or one byte of each element, or each byte in turn, as HDF5's shuffle filter has it.
    int8_t byte_plane = whole_elements;

    Selection(const Array &array, const ElementType &stored) : widen(stored.size != array.type.size) {
        for (int d = 0; d < max_rank; d++) {
            range[d] = {0, array.extent_or_1(d)};
        }
    }

    uint64_t size_in_bytes(const Array &array) const {
        uint64_t size = byte_plane >= 0 ? 1 : widen ? 4 : array.type.size;
        for (const Range &r : range) {
            size = checked_product(size, uint64_t(r.extent));
        }
        return size;
    }
};

// An array and its place in memory.
struct Source {
    Array array;
    const uint8_t *host;
    int32_t stride[max_rank]; // in elements
};

} // namespace
