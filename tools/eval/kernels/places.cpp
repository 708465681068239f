#include "eval/kernels/places.h"

namespace hldump::tool::eval {
namespace {

HLDUMP_KERNEL void start_offsets(int64_t *__restrict offsets, int64_t *__restrict outside, int64_t first, int64_t step,
                                 size_t count) {
    for (size_t i = 0; i < count; i++, first += step) {
        offsets[i] = first;
        outside[i] = 0;
    }
}

HLDUMP_KERNEL bool add_dimension(int64_t *__restrict offsets, int64_t *__restrict outside, const Word *index,
                                 int64_t min, int64_t last, int64_t stride, size_t count) {
    int64_t any = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t is_out = -(int64_t{index[i].integer < min} | int64_t{index[i].integer > last});
        offsets[i] += (((index[i].integer & ~is_out) | (min & is_out)) - min) * stride;
        outside[i] |= is_out;
        any |= is_out;
    }
    return any != 0;
}

} // namespace

Places::Places(const Box &box, const Coord &strides, Register *const *index, size_t count) {
    uint32_t irregular = 0;
    for (size_t d = 0; d < box.size(); d++) {
        const Lanes &lanes = *index[d];
        const int64_t last = lanes.base + lanes.step * static_cast<int64_t>(count - 1);
        if (lanes.is_ramp() && std::min(lanes.base, last) >= box[d].min && std::max(lanes.base, last) < box[d].end()) {
            first += (lanes.base - box[d].min) * strides[d];
            step += count == 1 ? 0 : lanes.step * strides[d];
        } else {
            irregular |= 1U << d;
        }
    }
    if (irregular == 0) {
        return;
    }
    is_regular = false;
    start_offsets(offsets_, outside_, first, step, count);
    for (size_t d = 0; d < box.size(); d++) {
        if ((irregular >> d & 1) != 0) {
            index[d]->fill(count);
            any_outside |= add_dimension(offsets_, outside_, index[d]->plane(value_plane), box[d].min, box[d].end() - 1,
                                         strides[d], count);
        }
    }
    for (size_t i = 0; any_outside && i < count; i++) {
        offsets_[i] &= ~outside_[i];
    }
}

} // namespace hldump::tool::eval
