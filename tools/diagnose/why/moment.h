// Chooses which of the writes to one coordinate why explains.
#pragma once

#include "diagnose/why/tracer.h"

namespace hldump::tool {

// One write of a definition.
struct Moment {
    size_t definition = 0;
    Place::Tick tick = 0;
};

// Given a twin, the write at which the two part. Nothing if the capture does not tell which iterations wrote there.
std::optional<Moment> choose_moment(Tracer &tracer, Tracer *twin, const Place &place);

} // namespace hldump::tool
