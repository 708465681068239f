// What the GPU APIs allow their maths functions, beyond the errors of a CPU's library.
#pragma once

#include <string_view>

#include "ir/types.h"

namespace hldump::tool::ir {

// Whose promises about floats hold where a definition ran. Each allows all that those before it do.
enum class Accuracy : uint8_t {
    cpu,
    opencl, // also CUDA and Metal
    vulkan, // also WebGPU
    direct3d,
};

// By the name of Halide's target feature. One that is not known gets the widest.
Accuracy accuracy_of(std::string_view api);

// A function of x, or of x and y, whose true value is `result`.
struct GpuOperands {
    Accuracy accuracy;
    Type type;
    double x, y, result;
};

struct GpuError {
    double size = 0;         // absolute
    bool is_promised = true; // otherwise the API sets no limit for this operand, and that is the usual one
};

// For the rows in operations.cpp.
namespace gpu {

GpuError as_on_cpu(const GpuOperands &operands);
GpuError of_estimate(const GpuOperands &operands);
GpuError of_logarithm(const GpuOperands &operands);
GpuError of_power(const GpuOperands &operands);
GpuError of_wave(const GpuOperands &operands);
GpuError of_tangent(const GpuOperands &operands);
GpuError of_arcsine(const GpuOperands &operands);
GpuError of_arctangent(const GpuOperands &operands);
GpuError of_sinh(const GpuOperands &operands);
GpuError of_tanh(const GpuOperands &operands);
GpuError of_asinh(const GpuOperands &operands);
GpuError of_acosh(const GpuOperands &operands);
GpuError of_atanh(const GpuOperands &operands);

} // namespace gpu
} // namespace hldump::tool::ir
