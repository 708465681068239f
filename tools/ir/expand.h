// Spells operations in terms of simpler ones, so that fewer need a kernel.
//
//     widening_mul(a, b)   is the same as   uint16(a) * uint16(b)
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool::ir {

// Appends the node, after any that it expands to, and returns its position. Its types must suit it.
// `halide` is the major version that compiled it, or 0 where that is not known.
NodeId append_expanded(Definition &definition, Node node, uint32_t halide);

} // namespace hldump::tool::ir
