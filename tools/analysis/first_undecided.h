// Finds the value to look at when diff can name no cause.
#pragma once

#include "analysis/explain_why.h"

namespace hldump::tool {

// The first value that differs and is undecided, by A's name. Nothing if there is a cause. It checks
// the stage once more, with the diff's tolerances.
std::optional<Showing> first_undecided(const DiffResult &result, const Tolerances &tolerances);

} // namespace hldump::tool
