// How far the value of a function may be from the true one, for the rows in operations.cpp. Halide has its own
// polynomials for float32 exp, log and pow, and calls the target's library for the rest. These cover both.
#pragma once

#include "ir/types.h"

namespace hldump::tool::ir {

// A float, give or take.
struct Ball {
    double value, radius;
};

struct FloatOperands {
    Ball x, y;
    Type type;
    // From the operation's row.
    double (*function)(double x, double y);
    double roundings;
};

struct Estimate {
    enum class Trouble : uint8_t {
        none,
        may_leave_domain, // the estimate holds if it does not
        may_meet_pole,    // the same
        may_be_nan,       // there is no estimate
        may_be_inf,
        is_nan,
        is_inf,
        is_undefined,
    };

    double value, radius;
    Trouble trouble = Trouble::none;
};

Estimate of_exponential(const FloatOperands &operands);
Estimate of_logarithm(const FloatOperands &operands);
Estimate of_power(const FloatOperands &operands);
Estimate of_angle(const FloatOperands &operands);
Estimate of_tangent(const FloatOperands &operands);
Estimate of_inverse(const FloatOperands &operands);
Estimate of_inverse_root(const FloatOperands &operands);

// It rises, with a slope of at most 1.
Estimate of_gentle_curve(const FloatOperands &operands);
// It is periodic, with a slope of at most 1. So its error is absolute, and grows with the operand.
Estimate of_wave(const FloatOperands &operands);

// It moves furthest at an end of the operand's range. These are defined everywhere, from -1 to 1, and from 1 up.
Estimate of_curve(const FloatOperands &operands);
Estimate of_curve_within_1(const FloatOperands &operands);
Estimate of_curve_from_1(const FloatOperands &operands);

} // namespace hldump::tool::ir
