// Cuts a view into blocks that fit the scratch memory, and makes each one dense.
#pragma once

#include "pick_kernel.h"
#include "widen.h"

namespace {

// Where a dense block belongs: `count` runs of `size` bytes, the first at `offset` in the output.
struct Runs {
    uint64_t offset, apart;
    size_t size, count;
};

// A block spans the axes below `cut` and a part of that one, which makes it one run of the output.
// But if the source is contiguous along a slower axis, such a block uses little of each cache line
// that it loads. Then, given an output that can seek, a block also spans a part of that axis.
class Blocks {
public:
    Blocks(const View &elements, size_t scratch_size, bool may_scatter) : view(elements) {
        const int64_t capacity =
            int64_t(smaller<size_t>(scratch_size, largest_block_size) / view.written_element_size());
        int contiguous = 0;
        for (int a = 1; a < view.rank; a++) {
            if (magnitude(view.axes[a].stride) == view.element_size) {
                contiguous = a;
            }
        }
        const bool permuted = contiguous > 0 && magnitude(view.axes[0].stride) > view.element_size;
        if (!permuted) {
            cut_to_fit(smaller<int64_t>(capacity, cached_block_size / view.written_element_size()));
            return;
        }

        const int64_t per_line = cache_line / view.element_size;
        const auto spanned = [&] { return contiguous < cut ? INT64_MAX : contiguous == cut ? cut_extent : 1; };
        cut_to_fit(smaller<int64_t>(capacity, 2 * cached_block_size / view.written_element_size()));
        if (spanned() < 4 * per_line) {
            cut_to_fit(capacity);
        }
        // Reading short pixels again costs less than writing more runs, which are then shorter.
        const int64_t most_runs = magnitude(view.axes[0].stride) <= cache_line ? 16 : per_line;
        const int64_t wanted = smaller(view.axes[contiguous].extent, smaller(per_line, most_runs));
        if (may_scatter && spanned() < wanted && scratch_size / wanted >= shortest_run) {
            cut_to_fit(capacity / wanted);
            scattered = contiguous;
            scattered_extent = wanted;
        } else if (contiguous == cut && cut_extent > per_line && cut_extent < view.axes[cut].extent) {
            cut_extent -= cut_extent % (cut_extent > columns_in_one_pass ? columns_in_one_pass : per_line);
        }
    }

    bool in_order() const {
        return scattered < 0;
    }

    uint64_t count() const {
        uint64_t product = 1;
        for (int a = cut; a < view.axis_count(); a++) {
            product *= divide_up(view.axes[a].extent, extent_along(a));
        }
        return product;
    }

    // Kernels may use what the block leaves of the first `room` bytes of scratch memory.
    Runs gather(uint64_t index, uint8_t *scratch, size_t room = 0) const {
        const int written_size = view.written_element_size();
        Copy copy = {view.base, scratch, view.element_size, {}};
        Runs runs = {0, 0, 0, 1};
        ptrdiff_t elements = 1;
        uint64_t output_stride = written_size;
        for (int a = 0; a < view.axis_count(); a++) {
            const View::Axis &axis = view.axes[a];
            const int64_t step = extent_along(a);
            const auto steps = uint64_t(divide_up(axis.extent, step));
            const int64_t start = int64_t(index % steps) * step;
            const auto extent = ptrdiff_t(smaller(step, axis.extent - start));
            index /= steps;

            copy.from += start * axis.stride;
            if (extent > 1 || a == 0) {
                copy.loops.add({extent, axis.stride, elements * view.element_size});
            }
            runs.offset += start * output_stride;
            if (a == scattered) {
                runs.count = size_t(extent);
                runs.apart = output_stride;
            }
            elements *= extent;
            output_stride *= axis.extent;
        }
        runs.size = elements * written_size / runs.count;

        if (view.widen == View::Widen::No) {
            if (!favours_size && room >= runs.size * runs.count + sizeof(Staging) + cache_line) {
                uint8_t *const last = scratch + room - sizeof(Staging);
                copy.staging = reinterpret_cast<Staging *>(last - uintptr_t(last) % cache_line);
            }
            copy_block(copy);
        } else {
            copy_widened(copy, elements);
        }
        return runs;
    }

private:
    // Large enough to write cheaply. A larger block falls out of a cache that others share, so a
    // permuted one is twice this unless that leaves it too little of each source row.
    static constexpr int64_t cached_block_size = 1 << 20;
    // Offsets within a block fit in 32 bits.
    static constexpr size_t largest_block_size = 1 << 30;
    static constexpr size_t shortest_run = 256;

    const View &view;
    int cut = 0;
    int64_t cut_extent = 1;
    int scattered = -1;
    int64_t scattered_extent = 1;

    void cut_to_fit(int64_t capacity) {
        for (cut = 0; cut + 1 < view.rank && view.axes[cut].extent <= capacity; cut++) {
            capacity /= view.axes[cut].extent;
        }
        cut_extent = smaller(capacity, view.axes[cut].extent);
    }

    int64_t extent_along(int axis) const {
        return axis < cut          ? view.axes[axis].extent
               : axis == scattered ? scattered_extent
               : axis == cut       ? cut_extent
                                   : 1;
    }

    void copy_widened(Copy &copy, ptrdiff_t elements) const {
        uint8_t *const block = copy.to;
        if (copy.loops.loop[0].from == 2 && copy.loops.loop[0].extent >= 16) {
            const ptrdiff_t count = copy.loops.take(0).extent;
            copy.repeat([&](const uint8_t *from, uint8_t *to) { widen(from, to + (to - block), count, view.widen); });
        } else {
            copy.to += 2 * elements;
            copy_block(copy);
            widen(block + 2 * elements, block, elements, view.widen);
        }
    }
};

} // namespace
