// Finds the call to replay, and its arguments, in a capture.
#pragma once

#include "reader/select.h"

namespace hldump::tool {

// Another build may have another name, so a pipeline is recognised by its first output.
const Frame &choose_frame(Dump &dump, const Selection &selection, const std::vector<std::string> &outputs);

// The argument of that name, or else its only namesake without Halide's numbering. May be null.
const Argument *find_captured(const Frame &frame, const std::string &name);

} // namespace hldump::tool
