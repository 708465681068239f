// Compares the records of one stage where its schedule computed a value more than once.
#pragma once

#include "compare/compare.h"
#include "reader/stitch.h"

namespace hldump::tool {

struct Disagreement {
    Difference values;         // the earlier record's, and the last one's
    size_t record_a, record_b; // which records those are
};

struct Disagreements {
    uint64_t count = 0;
    std::optional<Disagreement> first;
};

// Widens the tolerances to allow for floats that round differently in vector and in scalar code.
// Integers get no more.
Tolerances with_rounding(Tolerances tolerances, const Values &values);

// Adds those that are beyond rounding and the tolerances. `stitched` is the piece, loaded.
void find_disagreements(const Stage &stage, const Piece &piece, const Values &stitched, const Tolerances &tolerances,
                        Disagreements &found);

} // namespace hldump::tool
