// Subnormal floats, where a thread's mode or a GPU may take them for zeros.
#pragma once

#include "eval/kernels/kernels.h"

namespace hldump::tool::eval {

// If the definition may flush, a subnormal lane becomes 0 in nominal mode, and otherwise a range that holds 0.
void flush_subnormals(const Definition &definition, Type type, Register &lanes, size_t count, Mode mode);

} // namespace hldump::tool::eval
