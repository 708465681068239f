// Finds the GPU APIs that each definition runs on, since they promise less of floats than a CPU does.
#pragma once

#include "../hooks/rehearsal.h"

namespace hldump::internal {

// By the names of their target features, or "unknown".
using GpuApis = std::set<std::string>;

// For each Func, those of its pure definition and then of each update.
std::map<std::string, std::vector<GpuApis>> find_gpus(const Rehearsal &rehearsal);

} // namespace hldump::internal
