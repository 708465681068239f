// Reads recorded values into lanes.
#pragma once

#include <bitset>

#include "eval/kernels/lanes.h"
#include "eval/run.h"

namespace hldump::tool::eval {

struct Absences {
    std::bitset<max_lanes> missing, non_finite;
};

// Where records disagree, a lane is the range that holds them all, unless `last_only`.
Absences read_records(const Piece &piece, Register *const *index, size_t count, bool last_only, Register &out);

} // namespace hldump::tool::eval
