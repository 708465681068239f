// Writes a pipeline's definitions and schedules as the JSON of docs/algorithm-format.md.
#pragma once

#include "source_lines.h"

namespace hldump::internal {

// `env` holds the Funcs as lowering sees them: target queries answered, loop levels locked and
// wrappers in place. `order` names them, producers first.
std::string describe_algorithm(const Environment &env, const std::vector<std::string> &order,
                               const std::vector<Function> &outputs, const SourceLines &sources);

} // namespace hldump::internal
