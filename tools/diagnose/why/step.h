// Turns what a Tracer has found into the steps that why shows.
#pragma once

#include "diagnose/why/tracer.h"
#include "diagnose/why/why.h"

namespace hldump::tool {

// "f.update(0)", or "f" for the pure definition.
std::string definition_name(const ir::Func &func, size_t definition);

// `twin` is null where there is one run.
WhyValue describe_value(Tracer &tracer, Tracer *twin, const Place &place);

// Fills in the definition and its reads, and returns the node of each read.
std::vector<ir::NodeId> describe_trace(Tracer &tracer, Tracer *twin, const Trace &trace, size_t element, WhyStep &step);

WhyReduction describe_reduction(Tracer &tracer, const Place &place, size_t index);

// The operation at which something happened, with its operands.
WhyOrigin describe_event(Tracer &tracer, const Trace &trace, ir::NodeId id, eval::Cause cause);

} // namespace hldump::tool
