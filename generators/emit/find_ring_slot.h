// Finds the slot of a ring buffer that a production has filled, from an index that it stores to:
//
//   for x in [0, 8): f[tile % 3 * 32 + x] = ...   ->   (tile % 3 * 32) / 32 * 32
#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Where a ring buffer's current slot starts, in elements, for use right after `production`.
// Negative where that cannot be told, and undefined if it never can.
Expr find_ring_slot(const Stmt &production, const std::string &allocation, const Expr &slot_size);

} // namespace hldump::internal
