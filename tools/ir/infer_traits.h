// Works out what follows from a Func's definitions: its nodes' traits, its pure dimensions and its
// producers.
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool::ir {

// The Funcs before it have theirs. Refuses a definition that Halide would have refused.
void infer_traits(Algorithm &algorithm, FuncId id);

} // namespace hldump::tool::ir
