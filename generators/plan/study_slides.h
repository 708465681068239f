#pragma once

#include "plan_capture.h"

namespace hldump::internal {

// Fills in each stage's `slides`, from the loop nest as it is before Halide slides anything.
void study_slides(const Stmt &before_sliding, Plan &plan);

} // namespace hldump::internal
