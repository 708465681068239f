// The sums over one span from which statistics follow.
#pragma once

#include "core/element.h"

namespace hldump::tool {

// Sums are of each value's distance from `centre`, which keeps a small deviation exact beside a
// large mean. A NaN or Inf makes `squares` one too.
struct BlockSums {
    double centre, min, max, sum, squares;
    uint64_t zeros;
};

// Nothing unless the type is float32, float64, or an 8-bit or 16-bit integer. `count` is not 0.
std::optional<BlockSums> sum_span(Type type, const void *elements, size_t count);

} // namespace hldump::tool
