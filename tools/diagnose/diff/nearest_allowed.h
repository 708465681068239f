// Lets the values of two runs meet, where one has not stored them.
#pragma once

#include "eval/run.h"

namespace hldump::tool {

// What the run may have had where `given` has values: the given value if rounding allows it, and
// otherwise what one plain execution gives. The mask leaves out what cannot be known. The first
// `definitions` definitions are applied. Throws TooCostly.
Values nearest_allowed(const eval::Run &run, ir::Element element, size_t definitions, const Values &given);

} // namespace hldump::tool
