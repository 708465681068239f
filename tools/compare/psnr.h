// The peak signal-to-noise ratio of one array against another.
#pragma once

#include "compare/compare.h"

namespace hldump::tool {

// In dB, over the finite pairs of compare(a, b); Inf where none of them differ. The peak is the range
// of a type of up to 16 bits that is not a float, else A's largest magnitude.
double psnr_of(const Values &a, const Values &b, const Comparison &comparison);

} // namespace hldump::tool
