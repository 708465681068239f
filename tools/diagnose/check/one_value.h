// check, for one stored value.
#pragma once

#include "diagnose/check/accept.h"
#include "recording/recording.h"

namespace hldump::tool {

// Its culprits are those that are not accepted. It loads only the parts of the records that the value depends on.
// `run` is the frame's.
eval::Verdict check_one_value(const Frame &frame, const eval::Run &run, ir::Element element, const Coord &coord,
                              eval::VerifyOptions options, const Accepted &accepted);

} // namespace hldump::tool
