// Finds the value that a question to why is about.
#pragma once

#include "diagnose/why/tracer.h"
#include "diagnose/why/why.h"

namespace hldump::tool {

// Refuses a stage, coordinate or iteration that the frame does not have.
Place place_asked(const Frame &frame, Tracer &tracer, const WhyQuestion &question);

} // namespace hldump::tool
