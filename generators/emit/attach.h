#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Adds the runtime's functions to the pipeline's JIT externs.
void provide_runtime(Pipeline &pipeline);

bool has_runtime(Pipeline &pipeline);

} // namespace hldump::internal
