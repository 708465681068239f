// The boxes of a stage's records, for the page's overlay.
#pragma once

#include "analysis/align.h"
#include "report/axes.h"

namespace hldump::tool {

// In picture order. `order` and `loaded` say how the stage's values were permuted and where they
// then lay, in Halide's order.
std::vector<Box> arranged_outlines(const Stage &stage, const AxisOrder &order, const Box &loaded, const Axes &axes);

// Keeps the `count` that are nearest to `centre`.
void keep_nearest(std::vector<Box> &boxes, size_t count, const Coord &centre);

// For each box and axis, an int32 min and extent.
std::vector<uint8_t> pack_outlines(const std::vector<Box> &boxes);

} // namespace hldump::tool
