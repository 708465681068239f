// Finds the directives that only one of two runs has.
#pragma once

#include "ir/print_schedule.h"
#include "match/correspondence.h"

namespace hldump::tool {

// Those of `side`, with the ones of `first` in front. The numbers that Halide puts in names do not count.
// Nothing if either capture has its schedule only as text.
std::optional<std::vector<ir::DirectiveLine>> directives_only_in(const Correspondence &funcs, Side side,
                                                                 std::optional<ir::FuncId> first);

} // namespace hldump::tool
