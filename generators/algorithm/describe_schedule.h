// Writes a schedule as the directives that would make it, for people to read:
//
//     compute_at(out, x).store_at(out, y)
//     split(x, x, xi, 16).reorder(xi, x, y).vectorize(xi)
#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Where the Func is computed and stored. Its loop levels must be locked.
std::string describe_placement(const Function &function, bool is_output);

// The loops of one definition. Empty where they are as Halide makes them.
std::string describe_loops(const Definition &definition);

} // namespace hldump::internal
