// Takes out the trace calls that only hldump asked for. Where the user traces f and not g:
//
//   trace("f", end_produce)            trace("f", end_produce)
//   trace("g", end_produce)     ->     0
#pragma once

#include "../plan/plan.h"

namespace hldump::internal {

Stmt remove_markers(const Stmt &s, const Plan &plan);

} // namespace hldump::internal
