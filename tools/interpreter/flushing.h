// Subnormal floats, where a thread's mode or a GPU may take them for zeros.
#pragma once

#include "interpreter/lanes.h"

namespace hldump::tool::interpreter {

// Below this size, a float of the definition's may count as 0. It is 0 where none does.
double flushed_below(const Definition &definition, Type type);

// Widens each subnormal lane to the range from 0 to itself.
void allow_for_flushing(const Definition &definition, Type type, Register &lanes, size_t count);
// Makes each subnormal lane 0.
void flush(const Definition &definition, Type type, Register &lanes, size_t count);

} // namespace hldump::tool::interpreter
