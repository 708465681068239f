// Which of a trace's reads count, and which of them matters most.
#pragma once

#include "diagnose/why/probe.h"

namespace hldump::tool {

bool is_read(const ir::Node &node);

// For a choice, the arm that was taken and then the condition. Otherwise all of them.
std::vector<ir::NodeId> taken_operands(const ir::Node &node, const Trace &trace);

// Its coordinate and its predicate.
std::vector<ir::NodeId> deciders_of(const eval::Run &run, const Trace &trace);

// By node: whether the roots depend on it. With `only_taken`, not through an arm that was not taken.
std::vector<bool> nodes_behind(const eval::Run &run, const Trace &trace, const std::vector<ir::NodeId> &roots,
                               bool only_taken);

// By Func: whether an input buffer has a part in it.
std::vector<bool> find_funcs_of_inputs(const ir::Algorithm &algorithm);

// The read with the largest share in the root: the greater term of a sum, the arm that was taken, an
// image rather than a weight. Nothing if it reads nothing.
std::optional<ir::NodeId> weightiest_read(const eval::Run &run, const Trace &trace, ir::NodeId root,
                                          const std::vector<bool> &of_inputs);

} // namespace hldump::tool
