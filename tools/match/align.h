// Lines up two arrays whose files disagree on rank, on mins or on the order of the axes.
#pragma once

#include "compare/compare.h"
#include "match/pairing.h"

namespace hldump::tool {

// Dimension d of A is dimension order[d] of B. Empty leaves B as it is.
using AxisOrder = std::vector<size_t>;

struct Aligned {
    Stage a, b;                 // of one rank
    bool permuted = false;      // the order suited B's rank
    bool borrowed_mins = false; // a side whose format has no mins took the other's, which are not 0

    // Disjoint pieces of both, with the same box on each side. Empty if each is one piece.
    std::vector<std::pair<Piece, Piece>> common_pieces() const;
};

// For a pair that has both sides. The lower rank gains dimensions of extent 1, and a side without
// mins takes the other's if their extents are the same.
Aligned align(StagePair pair, const AxisOrder &order);

// Whether some other order of the axes gives B the extents of A, so that a guess is worth loading them.
bool may_be_permuted(const Box &a, const Box &b);
// An order under which B has A's extents. If B has them already, it must also give A's values.
AxisOrder guess_axis_order(const Values &a, const Values &b, const Tolerances &tolerances);

} // namespace hldump::tool
