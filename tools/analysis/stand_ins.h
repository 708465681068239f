// What lets the values of two runs meet, where one has not stored them or names them otherwise.
#pragma once

#include "analysis/correspondence.h"
#include "interpreter/run.h"

namespace hldump::tool {

// The run's source, sharing what the run has loaded of it.
interpreter::Source shared_source(const interpreter::Run &run, const interpreter::Source &source);
// All of them.
interpreter::Recording shared_recording(const interpreter::Run &run);

// What the run may have had where `given` has values: the given value if rounding allows it, and
// otherwise what one plain execution gives. The mask leaves out what cannot be known. The first
// `definitions` definitions are applied. Throws TooCostly.
Values nearest_allowed(const interpreter::Run &run, interpreter::Element element, size_t definitions,
                       const Values &given);

} // namespace hldump::tool
