// The sums over one block from which statistics follow.
#pragma once

#include "reader/element.h"

namespace hldump::tool {

// Sums are of each value's distance from `centre`, which keeps a small deviation exact beside a
// large mean.
struct BlockSums {
    double centre, min, max, sum, squares;
    uint64_t zeros;
};

// `values` is aligned, and has room for padding. A NaN or Inf makes `squares` one too.
BlockSums sum_reals(double *values, size_t count);

// Faster, for 8-bit and 16-bit integers, and for most blocks of finite float32. Nothing otherwise.
std::optional<BlockSums> sum_narrow(Type type, const uint8_t *elements, size_t count);

} // namespace hldump::tool
