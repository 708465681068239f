// Tells a stage whose records were lost from one that Halide skipped. Neither has any, and the capture gives no reason.
#pragma once

#include "diagnose/check/check.h"
#include "eval/run.h"

namespace hldump::tool {

// The stages that the call must have stored, and whose records are lacking. `run` is the frame's, or null.
std::vector<std::string> missing_stages(const Frame &frame, const eval::Run *run);

} // namespace hldump::tool
