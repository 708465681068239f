// hldump info --schedule: each pipeline's schedule, as Halide code.
#pragma once

#include "cli/json_output.h"

namespace hldump::tool {

// Refuses a dump that has no algorithm.
ExitStatus print_schedules(const Dump &dump, Terminal &terminal);

} // namespace hldump::tool
