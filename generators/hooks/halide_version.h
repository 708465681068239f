// Halide's header, and which version it is.
#pragma once

#include "Halide.h"

// Halide's headers give their version from 17. For 15 and 16, hldump's CMake targets define this.
#if defined(HALIDE_VERSION_MAJOR)
#undef HLDUMP_COMPILER_MAJOR
#define HLDUMP_COMPILER_MAJOR HALIDE_VERSION_MAJOR
#elif !defined(HLDUMP_COMPILER_MAJOR) && defined(HALIDE_INTERNAL_STAGE_STRIDED_LOADS_H)
#error "Halide 16's headers do not give their version: compile this with -DHLDUMP_COMPILER_MAJOR=16"
#elif !defined(HLDUMP_COMPILER_MAJOR)
#define HLDUMP_COMPILER_MAJOR 14
#endif

namespace hldump::internal {

using namespace Halide;
using namespace Halide::Internal;

constexpr int halide_major = HLDUMP_COMPILER_MAJOR;

using Environment = std::map<std::string, Function>;

} // namespace hldump::internal
