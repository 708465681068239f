// Turns a row of coordinates into offsets within an array.
#pragma once

#include "core/box.h"
#include "eval/kernels/lanes.h"

namespace hldump::tool::eval {

class Places {
public:
    // `index` has one register for each dimension. Offsets count from the box's mins, in the unit of
    // the strides, and a lane that is outside the box gets 0.
    Places(const Box &box, const Coord &strides, Register *const *index, size_t count);

    // All are inside, at first + lane * step.
    bool is_regular = true;
    int64_t first = 0, step = 0;
    bool any_outside = false;

    int64_t operator[](size_t lane) const {
        return is_regular ? first + static_cast<int64_t>(lane) * step : offsets_[lane];
    }
    const int64_t *offsets() const {
        return offsets_;
    }
    bool is_outside(size_t lane) const {
        return any_outside && outside_[lane] != 0;
    }

private:
    int64_t offsets_[max_lanes];
    int64_t outside_[max_lanes];
};

} // namespace hldump::tool::eval
