// Finds the value that a question to why is about.
#pragma once

#include "diagnose/why/probe.h"
#include "diagnose/why/why.h"

namespace hldump::tool {

// Refuses a stage, coordinate or iteration that the frame does not have.
Place place_asked(const Frame &frame, Probe &probe, const WhyQuestion &question);

} // namespace hldump::tool
