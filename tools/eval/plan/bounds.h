// Bounds inference: which part of each producer a box of a Func reads. The evaluator takes it as
// advice, so a bound that is too tight or too loose costs only time.
#pragma once

#include "eval/plan/sweep.h"
#include "eval/run.h"

namespace hldump::tool::eval {

// Of its finite values.
Range range_of(const Run &run, const Source &source);

struct Need {
    const Node *read;
    Box box;
    size_t definition;
};

struct Footprint {
    // For each definition, the box that must be right after it. The first holds the others.
    std::vector<Box> boxes;
    std::vector<Need> needs; // of other Funcs
};

// Of the Func's first `definitions` definitions over `box`. Needs of what is stored are left out
// unless they are asked for.
Footprint footprint_of(const Run &run, FuncId id, const Box &box, size_t definitions, bool with_stored = false);

} // namespace hldump::tool::eval
