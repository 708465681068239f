// A nest of loops that copies one block, innermost first.
#pragma once

#include "view.h"

namespace {

struct Loop {
    ptrdiff_t extent;
    ptrdiff_t from, to; // steps in bytes
};

struct Loops {
    int count = 0;
    Loop loop[max_axes];

    void add(const Loop &next) {
        loop[count++] = next;
    }
    Loop take(int index) {
        const Loop taken = loop[index];
        for (count--; index < count; index++) {
            loop[index] = loop[index + 1];
        }
        return taken;
    }
    // The first loop from `start` on that moves through the source by `step`, or -1.
    int find(ptrdiff_t step, int start = 0) const {
        for (int i = start; i < count; i++) {
            if (loop[i].from == step) {
                return i;
            }
        }
        return -1;
    }
    ptrdiff_t iterations() const {
        ptrdiff_t product = 1;
        for (int i = 0; i < count; i++) {
            product *= loop[i].extent;
        }
        return product;
    }
};

// Steps through a nest, keeping both offsets by addition. After the last iteration comes the first.
struct Odometer {
    const Loops &loops;
    ptrdiff_t from = 0, to = 0;
    ptrdiff_t index[max_axes] = {};

    // Stays within the innermost loop.
    void skip(ptrdiff_t steps) {
        index[0] += steps;
        from += steps * loops.loop[0].from;
        to += steps * loops.loop[0].to;
    }

    HLDUMP_ALWAYS_INLINE bool advance() {
        for (int i = 0; i < loops.count; i++) {
            const Loop &loop = loops.loop[i];
            if (++index[i] < loop.extent) {
                from += loop.from;
                to += loop.to;
                return true;
            }
            index[i] = 0;
            from -= (loop.extent - 1) * loop.from;
            to -= (loop.extent - 1) * loop.to;
        }
        return false;
    }
};

struct Staging;

struct Copy {
    const uint8_t *from;
    uint8_t *to;
    int element_size;
    Loops loops;
    Staging *staging = nullptr; // where there is memory to spare

    // Runs kernel(from, to) for each iteration of the loops that a kernel has not taken.
    template<typename Kernel>
    HLDUMP_ALWAYS_INLINE void repeat(Kernel kernel) const {
        Odometer at{loops};
        do {
            kernel(from + at.from, to + at.to);
        } while (at.advance());
    }
};

} // namespace
