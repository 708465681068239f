// Where a stage's elements are in memory, worked out as Halide's storage flattening does.
//
//   realize f([x0, 40], [0, 4 folded])   ->   x: origin x0, stride 1;  y: fold 4, stride 40
#pragma once

#include <optional>

#include "../clip/late_expr.h"
#include "../plan/plan.h"

namespace hldump::internal {

// As in hldump_region_dimension.
struct DimensionLayout {
    Expr origin, fold, stride;
};

struct Layout {
    std::vector<DimensionLayout> dimensions;
    Expr is_known = const_true();
    // Where only the running pipeline can tell whether the plan and the allocation agree.
    Expr fits = const_true();
};

Layout layout_of_buffer(const std::string &buffer, int dimensions);

// Nothing if its size cannot be expressed, or the allocation might be any of several that were
// planned: no record is better than a wrong one.
std::optional<Layout> layout_of_allocation(const StagePlan &stage, const Box &realized, const Allocate &allocation,
                                           const Stmt &production, Lets &lets);

} // namespace hldump::internal
