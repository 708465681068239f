// A pipeline that knows nothing of hldump. The tests find these lines by their text.
#pragma once

#include "Halide.h"

template<typename Image>
Halide::Func ratios(const Image &image) {
    using namespace Halide;
    const Var x("x"), y("y");
    const RDom r(-1, 3);
    const Func edged = BoundaryConditions::repeat_edge(image);
    Func sums, ratio("ratio");
    sums(x, y) = 0.0F;
    sums(x, y) += edged(x + r, y);
    ratio(x, y) = edged(x, y) / sums(x, y);
    return ratio;
}
