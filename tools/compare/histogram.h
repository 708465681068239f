// Counts values into equal bins.
#pragma once

#include "core/array.h"

namespace hldump::tool {

// `min` and `max` bound the `finite` values, and the others are not counted. A float within rounding
// of an edge may fall on either side.
std::vector<uint64_t> count_bins(const Values &values, uint64_t finite, double min, double max, size_t bins);

} // namespace hldump::tool
