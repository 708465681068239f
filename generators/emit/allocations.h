#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

Stmt with_body(const Allocate &node, const Stmt &body);

// Halide does not trim a loop that has a marker in it, and so does not learn that the allocations
// of its whole tiles have constant sizes, which puts small ones on the stack. This trims a copy of
// `unmarked`, and gives what it learns to the same allocations in `instrumented`.
Stmt with_constant_allocations(const Stmt &instrumented, const Stmt &unmarked);

} // namespace hldump::internal
