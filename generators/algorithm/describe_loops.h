// Finds directives that give a definition the loops that it has. Halide keeps only their effect, so
//
//     f.tile(x, y, xi, yi, 8, 4)
//
// becomes
//
//     f.split(x, x, xi, 8, ShiftInwards), f.split(y, y, yi, 4, ShiftInwards), f.reorder(xi, yi, x, y)
#pragma once

#include "directive_list.h"
#include "source_lines.h"

namespace hldump::internal {

// `stage` is 0 for the pure definition and 1 for the first update. The Func's loop levels must be locked.
void describe_loops(const Function &function, size_t stage, const DefinitionLines &lines, DirectiveList &list);

} // namespace hldump::internal
