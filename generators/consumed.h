#pragma once

#include "halide_version.h"

namespace hldump::internal {

// The condition under which `body`, a realization of the Func, reaches its consumer. It can be
// evaluated before `body`, and errs towards true.
Expr is_consumed_in(const Stmt &body, const std::string &func);

} // namespace hldump::internal
