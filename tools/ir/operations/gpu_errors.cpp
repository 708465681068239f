// From "Relative Error as ULPs" in OpenCL's SPIR-V environment, "Precision of Individual Operations" in
// Vulkan's, "Floating Point Accuracy" in WGSL, and Direct3D's sincos instruction. Vulkan and WebGPU limit a few
// functions, and give each of the others a formula whose errors it may have.
#include "ir/operations/gpu_errors.h"

#include <algorithm>

namespace hldump::tool::ir {

Accuracy accuracy_of(std::string_view api) {
    if (api == "opencl" || api == "cuda" || api == "metal") {
        return Accuracy::opencl;
    }
    return api == "vulkan" || api == "webgpu" ? Accuracy::vulkan : Accuracy::direct3d;
}

namespace gpu {
namespace {

using Operands = const GpuOperands &;

// OpenCL asks as much as a CPU's library gives.
GpuError in_shaders(Operands o, double size, bool is_promised = true) {
    return o.accuracy >= Accuracy::vulkan ? GpuError{size, is_promised} : GpuError{};
}

bool is_half(Operands o) {
    return o.type == Type::f16;
}

// Float64 need be no better than float32.
double ulp(Operands o) {
    return is_half(o) ? 0x1p-10 : 0x1p-23;
}

// Relative, with the rounding of a sum of two.
double share_of_exponential(Operands o, double x) {
    return (4 + 2 * std::abs(x)) * ulp(o);
}

// Of sqrt(square), where that is itself off by `error`.
double error_of_root(Operands o, double square, double error) {
    const double root = std::sqrt(std::max(square, 0.0));
    return 5 * ulp(o) * root + std::min(std::sqrt(2 * error), 2 * error / root);
}

// Of log(x + sqrt(square)). Where x is far below 0, the sum may be all error.
GpuError of_logarithm_of_sum(Operands o, double square) {
    const double sum = o.x + std::sqrt(std::max(square, 0.0));
    const double share = error_of_root(o, square, ulp(o) * (o.x * o.x + 1)) / sum + ulp(o);
    const bool has_limit = sum > 0 && share < 0.5;
    return in_shaders(o, of_logarithm(o).size + (has_limit ? -std::log1p(-share) : 0), has_limit);
}

} // namespace

GpuError as_on_cpu(Operands) {
    return {};
}

// Halide asks OpenCL for its native functions, whose accuracy is the driver's choice.
GpuError of_estimate(Operands o) {
    return {0, o.accuracy != Accuracy::opencl};
}

GpuError of_logarithm(Operands o) {
    return in_shaders(o, is_half(o) ? 0x1p-7 : 0x1p-21);
}

// exp2(y * log2(x))
GpuError of_power(Operands o) {
    const double unit = o.accuracy == Accuracy::opencl ? precision_of(o.type).unit : ulp(o);
    return {std::abs(o.result) * (16 * unit + std::expm1(std::abs(o.y) * of_logarithm(o).size))};
}

GpuError of_wave(Operands o) {
    const bool is_direct3d = o.accuracy == Accuracy::direct3d;
    return in_shaders(o,
                      is_half(o)    ? 0x1p-7
                      : is_direct3d ? 0.0008
                                    : 0x1p-11,
                      std::abs(o.x) <= (is_direct3d ? 100 : 1) * M_PI);
}

// sin(x) / cos(x)
GpuError of_tangent(Operands o) {
    const GpuError wave = of_wave(o);
    return in_shaders(o, wave.size * (1 + std::abs(o.result)) / std::max(std::abs(std::cos(o.x)) - wave.size, 0.0),
                      wave.is_promised);
}

// atan2(x, sqrt(1 - x * x))
GpuError of_arcsine(Operands o) {
    const double formula = of_arctangent(o).size + error_of_root(o, 1 - o.x * o.x, ulp(o));
    return in_shaders(o, std::max(formula, is_half(o) ? 3.91e-3 : 6.81e-5));
}

GpuError of_arctangent(Operands o) {
    return in_shaders(o, (is_half(o) ? 5 : 4096) * ulp(o) * std::abs(o.result));
}

// (exp(x) - exp(-x)) / 2
GpuError of_sinh(Operands o) {
    return in_shaders(o, share_of_exponential(o, o.x) * std::cosh(o.x));
}

// sinh(x) / cosh(x), which overflows
GpuError of_tanh(Operands o) {
    return in_shaders(o, std::max(2 * share_of_exponential(o, std::min(std::abs(o.x), 88.0)), 1e-5),
                      std::abs(o.x) < (is_half(o) ? 11 : 88));
}

GpuError of_asinh(Operands o) {
    return of_logarithm_of_sum(o, o.x * o.x + 1);
}

GpuError of_acosh(Operands o) {
    return of_logarithm_of_sum(o, o.x * o.x - 1);
}

// log((1 + x) / (1 - x)) / 2
GpuError of_atanh(Operands o) {
    return in_shaders(o, (of_logarithm(o).size + 5 * ulp(o)) / 2);
}

} // namespace gpu
} // namespace hldump::tool::ir
