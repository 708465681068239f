// Transcendental functions. Halide has its own polynomials for float32 exp, log and pow, and calls
// the target's library for the rest; the errors allowed here cover both.
#include <map>

#include "eval/kernels/kernels.h"
#include "eval/kernels/real_math.h"
#include "ir/gpu_errors.h"

namespace hldump::tool::eval {
namespace {

struct Estimate {
    double value, radius;
    Gravity gravity = Gravity::none;
    Cause cause = Cause::nan;
};

// In roundings.
constexpr double library_error = 8;

Estimate outside_domain(double value, bool is_certain) {
    return {value, 0, is_certain ? Gravity::fault : Gravity::unknown, std::isinf(value) ? Cause::inf : Cause::nan};
}

// Reducing the argument loses as many bits as it has above the point.
Estimate exponential(double x, double radius, const Precision &precision) {
    const double value = std::exp(x);
    if (std::isinf(x)) {
        return {value, 0};
    }
    // Far below the least subnormal, every way of computing it gives 0.
    if (x + radius < (precision.tiny == DBL_MIN ? -750 : -110)) {
        return {0, 0};
    }
    const double growth = radius < 1 ? radius * (1 + radius) : std::expm1(radius);
    const double error = (library_error + 2 * std::abs(x)) * precision.unit;
    return {value, value * (growth + error + growth * error) + 4 * precision.tiny};
}

Estimate logarithm(double x, double radius, const Precision &precision) {
    const double value = std::log(x);
    if (x - radius <= 0) {
        return outside_domain(value, x + radius <= 0);
    }
    if (x - radius < FLT_MIN && precision.tiny == FLT_MIN) {
        return {value, 0, Gravity::unknown, Cause::undefined_operation};
    }
    return {value, radius / (x - radius) + (library_error * std::abs(value) + 2) * precision.unit};
}

Estimate power(const Real &x, const Real &y, Type type) {
    const Precision precision = precision_of(type);
    const double value = std::pow(x.value, y.value), size = std::abs(x.value);
    if (x.value == 0 && x.radius == 0 && y.value + y.radius < 0) {
        // Halide's own pow gives 0 here, and a library gives Inf.
        return type == Type::f64 ? outside_domain(value, true) : Estimate{0, 0, Gravity::doubt, Cause::inf};
    }
    const bool is_whole = y.radius == 0 && y.value == std::floor(y.value);
    if (x.value - x.radius < 0 && !is_whole) {
        const bool may_be_whole = std::floor(y.value + y.radius) >= y.value - y.radius;
        if (size > x.radius || y.value <= y.radius) {
            return outside_domain(value, size > x.radius && !may_be_whole);
        }
    }
    if (size <= x.radius) {
        if (y.value <= y.radius) {
            return y.value == 0 && y.radius == 0 ? Estimate{1, library_error * precision.unit}
                                                 : outside_domain(value, false);
        }
        const double reach = size + x.radius;
        const double top = std::max(std::pow(reach, y.value - y.radius), std::pow(reach, y.value + y.radius));
        return {0, 2 * top, is_whole || x.value >= x.radius ? Gravity::none : Gravity::doubt};
    }
    const Estimate log = logarithm(size, x.radius, precision);
    const double radius = log.radius * (std::abs(y.value) + y.radius) + y.radius * std::abs(log.value);
    const Estimate size_of_result = exponential(log.value * y.value, radius, precision);
    return {size_of_result.value == 0 ? 0 : value, size_of_result.radius, log.gravity, log.cause};
}

// A compiler need not keep the sign of a zero, so all of the negative axis is a jump.
Estimate angle(const Real &y, const Real &x, const Precision &precision) {
    const double value = std::atan2(y.value, x.value), radius = x.radius + y.radius;
    const double distance = std::hypot(x.value, y.value) - radius;
    const bool may_jump = distance <= 0 || (std::abs(y.value) <= y.radius && x.value <= x.radius);
    return {value,
            may_jump ? 7 : radius / distance + library_error * precision.unit * std::abs(value) + precision.tiny};
}

struct Curve {
    double (*function)(double);
    double low = -INFINITY, high = INFINITY; // its domain
    bool is_gentle = false;                  // its slope is at most 1
    double relative = 0;                     // its error, if that is more than a library's
    bool is_periodic = false;                // its error is absolute, and grows with the argument
};

double reciprocal(double x) {
    return 1 / x;
}

double reciprocal_root(double x) {
    return 1 / std::sqrt(x);
}

const Curve &curve_for(Op op) {
    constexpr double far = INFINITY, estimate = 0x1p-11;
    static const std::map<Op, Curve> curves = {{Op::sin, {std::sin, -far, far, true, 0, true}},
                                               {Op::cos, {std::cos, -far, far, true, 0, true}},
                                               {Op::tan, {std::tan}},
                                               {Op::asin, {std::asin, -1, 1}},
                                               {Op::acos, {std::acos, -1, 1}},
                                               {Op::atan, {std::atan, -far, far, true}},
                                               {Op::sinh, {std::sinh}},
                                               {Op::cosh, {std::cosh}},
                                               {Op::tanh, {std::tanh, -far, far, true}},
                                               {Op::asinh, {std::asinh, -far, far, true}},
                                               {Op::acosh, {std::acosh, 1, far}},
                                               {Op::atanh, {std::atanh, -1, 1}},
                                               {Op::fast_inverse, {reciprocal, -far, far, false, estimate}},
                                               {Op::fast_inverse_sqrt, {reciprocal_root, 0, far, false, estimate}}};
    return curves.at(op);
}

Estimate follow(Op op, const Curve &curve, const Real &x, const Precision &precision) {
    const double low = x.value - x.radius, high = x.value + x.radius;
    if (low > curve.high || high < curve.low) {
        return outside_domain(curve.function(x.value), true);
    }
    const auto within_domain = [&](double point) { return curve.function(std::clamp(point, curve.low, curve.high)); };
    Estimate result{within_domain(x.value), x.radius};
    if (x.radius != 0 && !curve.is_gentle) {
        const double at_low = within_domain(low), at_high = within_domain(high);
        const bool meets_pole =
            op == Op::tan ? x.radius > 1 || at_low > at_high : op == Op::fast_inverse && low <= 0 && high >= 0;
        result.radius = std::max(std::abs(at_low - result.value), std::abs(at_high - result.value));
        if (meets_pole || !std::isfinite(result.radius + result.value)) {
            return {result.value, 0, Gravity::unknown, Cause::inf};
        }
        result.gravity = low < curve.low || high > curve.high ? Gravity::doubt : Gravity::none;
    }
    const double error = std::max(curve.relative, library_error * precision.unit);
    result.radius += error * (std::abs(result.value) + result.radius) + precision.tiny +
                     (curve.is_periodic ? precision.unit * (4 + std::abs(x.value)) : 0);
    return result;
}

// The error is steepest at one end of the operand's range or the other.
void allow_for_gpu(Estimate &result, const Operation &operation, const Real &x, const Real &y) {
    const Accuracy accuracy = operation.definition.accuracy;
    const GpuError low = gpu_error(accuracy, operation.node, x.value - x.radius, y.value, result.value);
    const GpuError high = gpu_error(accuracy, operation.node, x.value + x.radius, y.value, result.value);
    const double error = std::max(low.size, high.size);
    result.radius += std::isfinite(error) ? error : 0;
    if (result.gravity == Gravity::none && !(low.is_promised && high.is_promised && std::isfinite(error))) {
        result.gravity = Gravity::doubt;
        result.cause = Cause::wide_bound;
    }
}

} // namespace

void apply_function(const Operation &operation) {
    const Node &node = operation.node;
    const Rounding rounding(operation);
    const Precision precision = precision_of(node.type);
    const bool is_special = node.op == Op::exp || node.op == Op::log || node.operands.size() == 2;
    const Curve *curve = is_special ? nullptr : &curve_for(node.op);
    const bool is_bounded_on_gpu =
        operation.definition.accuracy != Accuracy::cpu && operation.witness.mode != Mode::nominal;
    Word *value = operation.start(), *radius = operation.out.fresh(spread_plane);
    const Register &a = operation.in(0), &b = operation.in(node.operands.size() - 1);
    for (size_t i = 0; i < operation.count; i++) {
        const Real x = real_of(a.plane(value_plane)[i], a.plane(spread_plane)[i], {});
        const Real y = real_of(b.plane(value_plane)[i], b.plane(spread_plane)[i], {});
        Estimate result = curve != nullptr     ? follow(node.op, *curve, x, precision)
                          : node.op == Op::exp ? exponential(x.value, x.radius, precision)
                          : node.op == Op::log ? logarithm(x.value, x.radius, precision)
                          : node.op == Op::pow ? power(x, y, node.type)
                                               : angle(x, y, precision);
        if (is_bounded_on_gpu && std::isfinite(rounded_to(node.type, result.value)) && std::isfinite(x.value)) {
            allow_for_gpu(result, operation, x, y);
        }
        value[i].real = result.value;
        radius[i].real = result.radius;
        if (result.gravity != Gravity::none) {
            operation.raise(i, result.gravity, result.cause);
        } else if (!rounding.is_plain({result.value, result.radius, std::abs(result.value)})) {
            settle_real(operation, i);
        }
    }
}

} // namespace hldump::tool::eval
