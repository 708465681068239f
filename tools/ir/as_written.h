// Undoes rfactor.
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool::ir {

// A copy in which this Func has its updates as they were written. Funcs keep their positions.
Algorithm as_written(Algorithm algorithm, FuncId id);

} // namespace hldump::tool::ir
