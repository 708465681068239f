// Compares two ways to write one reduction. The bound on a long sum is wide enough to hide a dropped row,
// but with no rounding on the way, the order of the terms makes no difference.
#pragma once

#include "compare/compare.h"
#include "eval/run.h"

namespace hldump::tool {

struct Reduction {
    const eval::Run &run;
    ir::Element element;
    size_t definitions; // how many are applied
};

// The first float that differs by more than the order of its terms can explain. It stops short of an
// update that rounding could tip. Throws TooCostly.
std::optional<Difference> first_beyond_order(Reduction a, Reduction b, const Box &region);

} // namespace hldump::tool
