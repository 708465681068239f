#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Makes each debug_to_file a call to hldump_debug_to_file. That needs no contest with Halide's
// runtime for a name, and Halide 21's C back end, which fails on the intrinsic, can compile it.
void call_hldump_directly(Pipeline &pipeline);

} // namespace hldump::internal
