// What the GPU APIs allow their maths functions, beyond the errors of a CPU's library.
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool::ir {

// By the name of Halide's target feature. One that is not known gets the widest.
Accuracy accuracy_of(std::string_view api);

// Whether it calls a function that its API may get wrong from the twelfth bit on.
bool has_coarse_maths(const Definition &definition);

struct GpuError {
    double size = 0;         // absolute
    bool is_promised = true; // otherwise the API sets no limit for this operand, and that is the usual one
};

// For the node's function of x, or of x and y, whose true value is `result`.
GpuError gpu_error(Accuracy accuracy, const Node &node, double x, double y, double result);

} // namespace hldump::tool::ir
