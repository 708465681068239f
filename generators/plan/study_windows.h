// What Halide's sliding windows compute beyond what is needed, read from the code around that pass.
#pragma once

#include "plan_capture.h"

namespace hldump::internal {

void study_windows(const Stmt &before_sliding, const Stmt &after_sliding, Plan &plan);

// The part of a produced region that its iteration would compute if nothing slid.
Box within_window(Box produced, const StagePlan &stage);

} // namespace hldump::internal
