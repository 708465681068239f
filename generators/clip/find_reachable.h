// While a sliding window warms up, Halide runs a loop with parts of its body switched off. These
// conditions say which parts run. They can be evaluated beside the statement, and err towards true.
//
//   let t = y - 2
//   if (t >= 0) consume f ...     ->     y - 2 >= 0
#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Whether `body`, a realization of the Func, reaches its consumer.
Expr is_consumed_in(const Stmt &body, const std::string &func);

// Whether `production` reaches a store to the Func.
Expr is_stored_in(const Stmt &production, const Function &function);

} // namespace hldump::internal
