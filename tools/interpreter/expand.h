// Spells operations in terms of simpler ones, so that fewer need a kernel.
//
//     widening_mul(a, b)   is the same as   uint16(a) * uint16(b)
#pragma once

#include "interpreter/algorithm.h"

namespace hldump::tool::interpreter {

// Appends the node, after any that it expands to, and returns its position. Its types must suit it.
NodeId append_expanded(Definition &definition, Node node);

} // namespace hldump::tool::interpreter
