#pragma once

#include "../plan/plan_capture.h"

namespace hldump::internal {

// Turns a lowered pipeline with markers into one that records each region as it is produced.
Stmt inject_records(const Stmt &s, Plan plan);

} // namespace hldump::internal
