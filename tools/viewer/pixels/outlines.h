// The boxes of a stage's records, for the page's overlay.
#pragma once

#include "reader/stitch.h"
#include "viewer/pixels/axes.h"

namespace hldump::tool {

// Those within the piece, in picture order.
std::vector<Box> arranged_outlines(const Stage &stage, const Piece &piece, const Axes &axes);

// Keeps the `count` that are nearest to `centre`.
void keep_nearest(std::vector<Box> &boxes, size_t count, const Coord &centre);

// For each box and axis, an int32 min and extent.
std::vector<uint8_t> pack_outlines(const std::vector<Box> &boxes);

} // namespace hldump::tool
