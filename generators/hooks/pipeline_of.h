#pragma once

#include "halide_version.h"

namespace hldump::internal {

// The Pipeline that output.realize() uses.
Pipeline pipeline_of(Func &output);

} // namespace hldump::internal
