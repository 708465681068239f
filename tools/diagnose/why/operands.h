// Which of a trace's reads matters most.
#pragma once

#include "diagnose/why/trace.h"

namespace hldump::tool {

// By Func: whether an input buffer has a part in it.
std::vector<bool> find_funcs_of_inputs(const ir::Algorithm &algorithm);

// The read with the largest share in the root: the greater term of a sum, the arm that was taken, an
// image rather than a weight. Nothing if it reads nothing.
std::optional<ir::NodeId> weightiest_read(const Trace &trace, ir::NodeId root, const std::vector<bool> &of_inputs);

} // namespace hldump::tool
