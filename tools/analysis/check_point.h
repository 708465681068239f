// check, for one stored value.
#pragma once

#include "analysis/check_accept.h"
#include "analysis/recording.h"

namespace hldump::tool {

// What is to blame for the value, if anything is that is not accepted. It loads only the parts of the records that the
// value depends on. `run` is the frame's.
std::optional<interpreter::Culprit> check_point(Interpreters &interpreters, const Frame &frame,
                                                const interpreter::Run &run, interpreter::Element element,
                                                const Coord &coord, bool wraps, const Accepted &accepted);

} // namespace hldump::tool
