#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Where a ring buffer's current slot starts, in elements, for use right after `production`.
// Negative where that cannot be told, and undefined if it never can.
Expr ring_slot_start(const Stmt &production, const std::string &allocation, const Expr &slot_size);

} // namespace hldump::internal
