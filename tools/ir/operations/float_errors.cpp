#include "ir/operations/float_errors.h"

#include <algorithm>

namespace hldump::tool::ir {
namespace {

using Trouble = Estimate::Trouble;

Estimate outside_domain(double value, bool is_certain) {
    const Trouble certain = std::isinf(value) ? Trouble::is_inf : Trouble::is_nan;
    return {value, 0, is_certain ? certain : std::isinf(value) ? Trouble::may_be_inf : Trouble::may_be_nan};
}

// Adds the function's own error, which is at least `share` of its result, to that of its operand.
Estimate with_own_error(Estimate result, const FloatOperands &operands, double share = 0) {
    const Precision precision = precision_of(operands.type);
    const double error = std::max(share, operands.roundings * precision.unit);
    result.radius += error * (std::abs(result.value) + result.radius) + precision.tiny;
    return result;
}

Estimate by_slope(const FloatOperands &operands) {
    return with_own_error({operands.function(operands.x.value, 0), operands.x.radius}, operands);
}

Estimate between_ends(const FloatOperands &operands, double first, double last, bool meets_pole, double share = 0) {
    const Ball &x = operands.x;
    const double low = x.value - x.radius, high = x.value + x.radius;
    if (low > last || high < first) {
        return outside_domain(operands.function(x.value, 0), true);
    }
    const auto at = [&](double point) { return operands.function(std::clamp(point, first, last), 0); };
    Estimate result{at(x.value), 0};
    if (x.radius != 0) {
        result.radius = std::max(std::abs(at(low) - result.value), std::abs(at(high) - result.value));
        if (meets_pole || !std::isfinite(result.radius + result.value)) {
            return {result.value, 0, Trouble::may_be_inf};
        }
        result.trouble = low < first || high > last ? Trouble::may_leave_domain : Trouble::none;
    }
    return with_own_error(result, operands, share);
}

constexpr double far = INFINITY, share_of_estimate = 0x1p-11;

} // namespace

// Reducing the argument loses as many bits as it has above the point.
Estimate of_exponential(const FloatOperands &operands) {
    const auto [x, radius] = operands.x;
    const Precision precision = precision_of(operands.type);
    const double value = std::exp(x);
    if (std::isinf(x)) {
        return {value, 0};
    }
    // Far below the least subnormal, every way of computing it gives 0.
    if (x + radius < (operands.type == Type::f64 ? -750 : -110)) {
        return {0, 0};
    }
    const double growth = radius < 1 ? radius * (1 + radius) : std::expm1(radius);
    const double error = (operands.roundings + 2 * std::abs(x)) * precision.unit;
    return {value, value * (growth + error + growth * error) + 4 * precision.tiny};
}

Estimate of_logarithm(const FloatOperands &operands) {
    const auto [x, radius] = operands.x;
    const Precision precision = precision_of(operands.type);
    const double value = std::log(x);
    if (x - radius <= 0) {
        return outside_domain(value, x + radius <= 0);
    }
    if (x - radius < FLT_MIN && precision.tiny == FLT_MIN) {
        return {value, 0, Trouble::is_undefined};
    }
    return {value, radius / (x - radius) + (operands.roundings * std::abs(value) + 2) * precision.unit};
}

Estimate of_power(const FloatOperands &operands) {
    const Ball &x = operands.x, &y = operands.y;
    const double value = std::pow(x.value, y.value), size = std::abs(x.value);
    if (x.value == 0 && x.radius == 0 && y.value + y.radius < 0) {
        // Halide's own pow gives 0 here, and a library gives Inf.
        return operands.type == Type::f64 ? outside_domain(value, true) : Estimate{0, 0, Trouble::may_meet_pole};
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
            return y.value == 0 && y.radius == 0 ? Estimate{1, operands.roundings * precision_of(operands.type).unit}
                                                 : outside_domain(value, false);
        }
        const double reach = size + x.radius;
        const double top = std::max(std::pow(reach, y.value - y.radius), std::pow(reach, y.value + y.radius));
        return {0, 2 * top, is_whole || x.value >= x.radius ? Trouble::none : Trouble::may_leave_domain};
    }
    FloatOperands step = operands;
    step.x = {size, x.radius};
    const Estimate log = of_logarithm(step);
    step.x = {log.value * y.value, log.radius * (std::abs(y.value) + y.radius) + y.radius * std::abs(log.value)};
    const Estimate size_of_result = of_exponential(step);
    return {size_of_result.value == 0 ? 0 : value, size_of_result.radius, log.trouble};
}

// A compiler need not keep the sign of a zero, so all of the negative axis is a jump.
Estimate of_angle(const FloatOperands &operands) {
    const Ball &rise = operands.x, &run = operands.y;
    const double value = std::atan2(rise.value, run.value), radius = run.radius + rise.radius;
    const double distance = std::hypot(run.value, rise.value) - radius;
    const bool may_jump = distance <= 0 || (std::abs(rise.value) <= rise.radius && run.value <= run.radius);
    return may_jump ? Estimate{value, 7} : with_own_error({value, radius / distance}, operands);
}

Estimate of_tangent(const FloatOperands &operands) {
    const auto [x, radius] = operands.x;
    return between_ends(operands, -far, far,
                        radius > 1 || (radius != 0 && std::tan(x - radius) > std::tan(x + radius)));
}

Estimate of_inverse(const FloatOperands &operands) {
    return between_ends(operands, -far, far, std::abs(operands.x.value) <= operands.x.radius, share_of_estimate);
}

Estimate of_inverse_root(const FloatOperands &operands) {
    return between_ends(operands, 0, far, false, share_of_estimate);
}

Estimate of_gentle_curve(const FloatOperands &operands) {
    // The slope is quicker than the ends, but overstates much where the curve is flat.
    return operands.x.radius <= 0x1p-16 ? by_slope(operands) : of_curve(operands);
}

Estimate of_wave(const FloatOperands &operands) {
    Estimate result = by_slope(operands);
    result.radius += precision_of(operands.type).unit * (4 + std::abs(operands.x.value));
    return result;
}

Estimate of_curve(const FloatOperands &operands) {
    return between_ends(operands, -far, far, false);
}

Estimate of_curve_within_1(const FloatOperands &operands) {
    return between_ends(operands, -1, 1, false);
}

Estimate of_curve_from_1(const FloatOperands &operands) {
    return between_ends(operands, 1, far, false);
}

} // namespace hldump::tool::ir
