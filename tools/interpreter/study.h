// Works out what follows from a Func's definitions: its nodes' traits, its pure dimensions and its
// producers.
#pragma once

#include "interpreter/algorithm.h"

namespace hldump::tool::interpreter {

// The Funcs before it have been studied. Refuses a definition that Halide would have refused.
void study_func(Algorithm &algorithm, FuncId id);

} // namespace hldump::tool::interpreter
