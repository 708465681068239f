// Puts the inlined Funcs into their callers, as Halide does before it infers bounds:
//
//   g(x, y) = f(x + y), inlined
//   out(x, y) = g(x + 1, y) + g(x, y + 1)   ->   out reads f(x + 1 + y) and f(x + y + 1)
//
// A box around the calls to g would reach f(x + y + 2), which Halide may compute from garbage.
#pragma once

#include "plan.h"

namespace hldump::internal {

// Sets the `definitions` and `consumers` of the stages that remain.
void inline_definitions(Plan &plan);

} // namespace hldump::internal
