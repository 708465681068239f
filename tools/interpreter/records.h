// Reads recorded values into lanes.
#pragma once

#include <bitset>

#include "interpreter/lanes.h"
#include "interpreter/run.h"

namespace hldump::tool::interpreter {

struct Absences {
    std::bitset<max_lanes> missing, non_finite;
};

// Where records disagree, a lane is the range that holds them all, unless `last_only`.
Absences read_records(const Piece &piece, Register *const *index, size_t count, bool last_only, Register &out);

} // namespace hldump::tool::interpreter
