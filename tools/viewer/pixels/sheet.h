// Takes a box of one or two arrays for the page, whole or reduced.
#pragma once

#include <array>

#include "compare/compare.h"

namespace hldump::tool {

// Runs A and B of a stage, in picture order. At least one is there.
struct Sides {
    std::array<std::optional<Values>, 2> values;
    Tolerances tolerances;
    // What is known to be absent is not searched for.
    std::array<bool, 2> has_non_finite{};
    bool has_errors = false;
};

enum CellFlag : uint8_t { missing_in_a = 1, missing_in_b = 2, cell_differs = 4 };

// A cell stands for a block of `steps` elements, and holds the exact values of one of them. That
// is, by preference: a NaN, an Inf, the largest difference, and the first that was computed.
struct Sheet {
    Box box;
    Coord steps;
    std::array<std::vector<uint8_t>, 2> elements; // dense, for each side that is there
    std::vector<uint8_t> flags;                   // CellFlag bits; empty where all would be 0
    // Where NaN, Inf and differences lie: the worst, then some that are apart from one another.
    std::vector<Coord> sites;
};

uint64_t count_cells(const Box &box, const Coord &steps);

Sheet take_sheet(const Sides &sides, const Box &box, const Coord &steps);

} // namespace hldump::tool
