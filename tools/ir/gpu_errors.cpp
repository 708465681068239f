// From "Relative Error as ULPs" in OpenCL's SPIR-V environment, "Precision of Individual Operations" in
// Vulkan's, "Floating Point Accuracy" in WGSL, and Direct3D's sincos instruction.
#include "ir/gpu_errors.h"

#include <algorithm>

#include "ir/types.h"

namespace hldump::tool::ir {
namespace {

// Vulkan and WebGPU limit a few functions, and give each of the others a formula whose errors it may have.
class Shader {
public:
    Shader(Accuracy accuracy, Type type)
        : is_half_(type == Type::f16), is_direct3d_(accuracy == Accuracy::direct3d),
          ulp_(is_half_ ? 0x1p-10 : 0x1p-23) {
    }

    GpuError error(Op op, double x, double y, double result) const {
        const double size = std::abs(result);
        const bool is_small_angle = std::abs(x) <= (is_direct3d_ ? 100 : 1) * M_PI;
        switch (op) {
        case Op::sin:
        case Op::cos:
            return {of_sine(), is_small_angle};
        case Op::tan: // sin(x) / cos(x)
            return {of_sine() * (1 + size) / std::max(std::abs(std::cos(x)) - of_sine(), 0.0), is_small_angle};
        case Op::atan:
        case Op::atan2:
            return {of_arctangent(size)};
        case Op::asin: // atan2(x, sqrt(1 - x * x))
        case Op::acos:
            return {std::max(of_arctangent(size) + of_root(1 - x * x, ulp_), is_half_ ? 3.91e-3 : 6.81e-5)};
        case Op::log:
            return {of_logarithm()};
        case Op::pow: // exp2(y * log2(x))
            return {size * (16 * ulp_ + std::expm1(std::abs(y) * of_logarithm()))};
        case Op::sinh: // (exp(x) - exp(-x)) / 2
        case Op::cosh:
            return {of_exponential(x) * std::cosh(x)};
        case Op::tanh: // sinh(x) / cosh(x), which overflows
            return {std::max(2 * of_exponential(std::min(std::abs(x), 88.0)), 1e-5),
                    std::abs(x) < (is_half_ ? 11 : 88)};
        case Op::asinh: // log(x + sqrt(x * x + 1))
            return of_logarithm_of_sum(x, x * x + 1);
        case Op::acosh: // log(x + sqrt(x * x - 1))
            return of_logarithm_of_sum(x, x * x - 1);
        case Op::atanh: // log((1 + x) / (1 - x)) / 2
            return {(of_logarithm() + 5 * ulp_) / 2};
        default:
            return {};
        }
    }

private:
    double of_sine() const {
        return is_half_ ? 0x1p-7 : is_direct3d_ ? 0.0008 : 0x1p-11;
    }
    double of_arctangent(double size) const {
        return (is_half_ ? 5 : 4096) * ulp_ * size;
    }
    double of_logarithm() const {
        return is_half_ ? 0x1p-7 : 0x1p-21;
    }
    // Relative, with the rounding of a sum of two.
    double of_exponential(double x) const {
        return (4 + 2 * std::abs(x)) * ulp_;
    }
    // Of sqrt(square), where that is itself off by `error`.
    double of_root(double square, double error) const {
        const double root = std::sqrt(std::max(square, 0.0));
        return 5 * ulp_ * root + std::min(std::sqrt(2 * error), 2 * error / root);
    }
    // Of log(x + sqrt(square)). Where x is far below 0, the sum may be all error.
    GpuError of_logarithm_of_sum(double x, double square) const {
        const double sum = x + std::sqrt(std::max(square, 0.0));
        const double share = of_root(square, ulp_ * (x * x + 1)) / sum + ulp_;
        const bool has_limit = sum > 0 && share < 0.5;
        return {of_logarithm() + (has_limit ? -std::log1p(-share) : 0), has_limit};
    }

    bool is_half_, is_direct3d_;
    double ulp_; // float64 need be no better than float32
};

} // namespace

Accuracy accuracy_of(std::string_view api) {
    if (api == "opencl" || api == "cuda" || api == "metal") {
        return Accuracy::opencl;
    }
    return api == "vulkan" || api == "webgpu" ? Accuracy::vulkan : Accuracy::direct3d;
}

bool has_coarse_maths(const Definition &definition) {
    const auto is_trigonometric = [](const Node &node) { return node.op >= Op::sin && node.op <= Op::atan2; };
    return definition.accuracy >= Accuracy::vulkan &&
           std::any_of(definition.nodes.begin(), definition.nodes.end(), is_trigonometric);
}

GpuError gpu_error(Accuracy accuracy, const Node &node, double x, double y, double result) {
    // Halide asks OpenCL for its native functions, whose accuracy is the driver's choice.
    if (node.op == Op::fast_inverse || node.op == Op::fast_inverse_sqrt) {
        return {0, accuracy != Accuracy::opencl};
    }
    if (accuracy == Accuracy::opencl) {
        return {node.op == Op::pow ? 16 * precision_of(node.type).unit * std::abs(result) : 0};
    }
    return Shader(accuracy, node.type).error(node.op, x, y, result);
}

} // namespace hldump::tool::ir
