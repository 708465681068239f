// Strided elements in the order that they are written, with as few dimensions as can describe them.
#pragma once

#include "../base/array.h"

namespace {

// An array's dimensions, one for byte planes, and one for records that were merged.
constexpr int max_axes = max_rank + 2;

struct View {
    struct Axis {
        int64_t extent;
        ptrdiff_t stride; // in bytes
    };
    enum class Widen : uint8_t { No, Float16, BFloat16 };

    const uint8_t *base;
    int element_size; // in memory
    Widen widen = Widen::No;
    int rank = 0;
    Axis axes[max_axes];

    View(const uint8_t *first, int size) : base(first), element_size(size) {
        axes[0] = {1, size};
    }

    // Adds the next slower axis, folded into the last where it carries on from it.
    void add_axis(int64_t extent, int64_t stride) {
        if (extent == 1) {
            return;
        }
        if (rank > 0 && stride == axes[rank - 1].extent * axes[rank - 1].stride) {
            axes[rank - 1].extent *= extent;
        } else {
            axes[rank++] = {extent, ptrdiff_t(stride)};
        }
    }

    void set_widening(const ElementType &type) {
        widen = type.kind == Kind::BFloat ? Widen::BFloat16 : Widen::Float16;
    }

    // A single element counts as one axis.
    int axis_count() const {
        return larger(rank, 1);
    }
    int written_element_size() const {
        return widen == Widen::No ? element_size : 4;
    }
    uint64_t written_size() const {
        uint64_t size = written_element_size();
        for (int a = 0; a < rank; a++) {
            size *= axes[a].extent;
        }
        return size;
    }

    // The bytes that can be written at a time just as they lie in memory; 0 if none can.
    uint64_t row_size() const {
        return widen == Widen::No && axes[0].stride == element_size ? axes[0].extent * element_size : 0;
    }
};

// The selection is not empty.
inline View view_of(const Source &source, const Selection &selection) {
    const Array &array = source.array;
    const int64_t size = array.type.size;
    const bool by_bytes = selection.byte_plane != Selection::whole_elements;
    View view(source.host + larger<int>(selection.byte_plane, 0), by_bytes ? 1 : int(size));
    for (int i = 0; i < array.rank; i++) {
        const int d = i == 0 ? selection.fastest : i <= selection.fastest ? i - 1 : i;
        view.base += selection.range[d].start * size * source.stride[d];
        view.add_axis(selection.range[d].extent, size * source.stride[d]);
    }
    if (selection.byte_plane == Selection::all_byte_planes) {
        view.add_axis(size, 1);
    }
    if (selection.widen) {
        view.set_widening(array.type);
    }
    return view;
}

// Calls visit(row) with the start of each row, until it returns false.
template<typename Visit>
void for_each_row(const View &view, Visit visit) {
    int64_t index[max_axes] = {};
    const uint8_t *row = view.base;
    while (visit(row)) {
        int a = 1;
        for (; a < view.rank && ++index[a] == view.axes[a].extent; a++) {
            row -= (index[a] - 1) * view.axes[a].stride;
            index[a] = 0;
        }
        if (a >= view.rank) {
            return;
        }
        row += view.axes[a].stride;
    }
}

} // namespace
