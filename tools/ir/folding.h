// Halide simplifies a definition before it removes the stores that have an undef in them. So an undef
// in an arm of a mux skips the store, unless the index was a constant that picked another arm.
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool::ir {

// Sets Node::may_fold throughout.
void find_folds(Algorithm &algorithm);

} // namespace hldump::tool::ir
