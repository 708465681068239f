// Which of a trace's reads count, and which of them matters most.
#pragma once

#include "analysis/probe.h"

namespace hldump::tool {

bool is_read(const interpreter::Node &node);

// For a choice, the arm that was taken and then the condition. Otherwise all of them.
std::vector<interpreter::NodeId> taken_operands(const interpreter::Node &node, const Trace &trace);

// Its coordinate and its predicate.
std::vector<interpreter::NodeId> deciders_of(const interpreter::Run &run, const Trace &trace);

// By node: whether the roots depend on it. With `only_taken`, not through an arm that was not taken.
std::vector<bool> nodes_behind(const interpreter::Run &run, const Trace &trace,
                               const std::vector<interpreter::NodeId> &roots, bool only_taken);

// By Func: whether an input buffer has a part in it.
std::vector<bool> find_funcs_of_inputs(const interpreter::Algorithm &algorithm);

// The read with the largest share in the root: the greater term of a sum, the arm that was taken, an
// image rather than a weight. Nothing if it reads nothing.
std::optional<interpreter::NodeId> weightiest_read(const interpreter::Run &run, const Trace &trace,
                                                   interpreter::NodeId root, const std::vector<bool> &of_inputs);

} // namespace hldump::tool
