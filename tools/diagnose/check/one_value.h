// check, for one stored value.
#pragma once

#include "diagnose/check/accept.h"
#include "recording/recording.h"

namespace hldump::tool {

// What is to blame for the value, if anything is that is not accepted. It loads only the parts of the records that the
// value depends on. `run` is the frame's.
std::optional<eval::Culprit> check_point(Interpreters &interpreters, const Frame &frame, const eval::Run &run,
                                         ir::Element element, const Coord &coord, bool wraps, const Accepted &accepted);

} // namespace hldump::tool
