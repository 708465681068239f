// How often a schedule computed the same values of a stage again.
#pragma once

#include "reader/dump.h"

namespace hldump::tool {

// How many coordinates the records cover between them. It reads their outlines, and no values.
uint64_t count_distinct(const Stage &stage);

} // namespace hldump::tool
