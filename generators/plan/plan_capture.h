// Learns from a rehearsal of lowering which Funcs are stored, and how:
//
//   f.store_root().compute_at(out, y)      f: captured, slides along y, folded to 4 rows
//   g with no schedule                 ->  g: not captured, "inlined"
#pragma once

#include "../hooks/rehearsal.h"
#include "plan.h"

namespace hldump::internal {

// `stages` is Options::stages.
Plan plan_capture(Rehearsal &rehearsal, const std::string &stages, const Retreat &retreat);

} // namespace hldump::internal
