// Finds the stages that cost more to record than they tell, since the tool can recompute them. They
// are recorded only when a filter names them.
//
//   f.in().compute_at(out, x)                       "only copies its producer"
//   allocate g[8]; g[ramp(0, 1, 8)] = ...     ->    "kept in registers"
//   h(r) += h(r - 1); h(x) /= 2; in a loop          "partly left half done"
#pragma once

#include "plan.h"

namespace hldump::internal {

void choose_optional(const Stmt &lowered, Plan &plan);

// A scan or a scatter widens the region of the definitions before it, and a marker has that region. A
// later update that is pure in that dimension covers only what this iteration of the consumer needs, so
// the rest of a record is half done. At root, clipping cuts that off.
bool may_be_half_done(const StagePlan &stage);

// One store to each part of an allocation that the compiler can keep in registers, because it is small
// and every index is a constant. Empty for any other.
std::vector<const Store *> register_stores(const Allocate &allocation);

// Whether its definitions, or those of the Funcs inlined in them, have such a call.
bool has_call(const Function &function, const std::function<bool(const Call &)> &matches);

} // namespace hldump::internal
