// A program that never asked for a capture must still compile. So where instrumenting fails, less is tried.
#pragma once

#include "../hooks/call_hooks.h"
#include "../plan/plan.h"

namespace hldump::internal {

// How little the compilation under way on this thread is to record.
const Retreat &present_retreat();

// Compiles with everything, without the stages that the error names, with only the outputs, and at last plain, until
// one works. If none does, the fault is the program's own, and it gets the plain compilation's error.
void compile_with_fallbacks(Pipeline &pipeline, const Compilation &compilation);

} // namespace hldump::internal
