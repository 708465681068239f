// Captures a replayed call.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace hldump::tool {

// Runs the pipeline with its capture going to `path`. A member after the first tells which frame
// this is, since the runtime counts from 0.
int run_captured(const std::function<int()> &run, const std::string &path, int64_t frame);

} // namespace hldump::tool
