// Finds what Halide's sliding windows compute beyond what is needed, from the code around that pass:
//
//   let f.y.min = select(y <= 0, y - 1, likely(y + 1))      f.windows = {along y, 3 rows, upwards}
//   consume g: if (x >= x.loop_min.orig) ...            ->  g.runs_during_warm_up
#pragma once

#include "plan.h"

namespace hldump::internal {

// Follows study_slides.
void study_windows(const Stmt &before_sliding, const Stmt &after_sliding, Plan &plan);

} // namespace hldump::internal
