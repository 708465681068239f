// Makes each dump a call to hldump. That needs no contest with Halide's runtime for a name, and
// Halide 21's C back end, which fails on the intrinsic, can compile it.
//
//   debug_to_file("f.tiff", f.buffer)   ->   hldump_debug_to_file(user_context, "f.tiff", f.buffer)
#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Adds the pass to the pipeline, once.
void redirect_dumps(Pipeline &pipeline);

} // namespace hldump::internal
