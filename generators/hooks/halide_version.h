// Halide's header, and the names that differ between its versions.
#pragma once

#include "Halide.h"

#ifdef HALIDE_VERSION_MAJOR
#define HLDUMP_COMPILER_MAJOR HALIDE_VERSION_MAJOR
#else
#define HLDUMP_COMPILER_MAJOR 14
#endif

namespace hldump::internal {

using namespace Halide;
using namespace Halide::Internal;

using Environment = std::map<std::string, Function>;

} // namespace hldump::internal
