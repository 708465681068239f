// Where a stage's elements are in memory, worked out as Halide's storage flattening does.
#pragma once

#include <optional>

#include "../clip/late_expr.h"
#include "../plan/plan_capture.h"

namespace hldump::internal {

// As in hldump_region_dimension.
struct DimensionLayout {
    Expr origin, fold, stride;
};

struct Layout {
    std::vector<DimensionLayout> dimensions;
    Expr is_known = const_true();
};

Layout layout_of_buffer(const std::string &buffer, int dimensions);

// Nothing if the plan and the allocation disagree, or if its size cannot be expressed: no record
// is better than a wrong one.
std::optional<Layout> layout_of_allocation(const StagePlan &stage, const Box &realized, const Allocate &allocation,
                                           const Stmt &production, Lets &lets);

} // namespace hldump::internal
