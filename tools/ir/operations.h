// The operations that a node can be, and the operands that each takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hldump::tool::ir {

// clang-format off
enum class Op : uint8_t {
    constant, var, param, min_of, extent_of, stride_of, read, input, unknown, undef, add, sub, mul, div, mod, min,
    max, abs, absd, lerp, div_round_to_zero, mod_round_to_zero, eq, ne, lt, le, gt, ge, logical_and, logical_or,
    logical_not, is_nan, is_inf, is_finite, select, mux, cast, saturating_cast, reinterpret, bitwise_and,
    bitwise_or, bitwise_xor, bitwise_not, shift_left, shift_right, popcount, count_leading_zeros,
    count_trailing_zeros, widening_add, widening_sub, widening_mul, widening_shift_left, widening_shift_right,
    widen_right_add, widen_right_sub, widen_right_mul, saturating_add, saturating_sub, halving_add, halving_sub,
    rounding_halving_add, rounding_halving_sub, rounding_shift_left, rounding_shift_right, mul_shift_right,
    rounding_mul_shift_right, promise, floor, ceil, round, trunc, sqrt, exp, log, pow, sin, cos, tan, asin, acos,
    atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh, fast_inverse, fast_inverse_sqrt
};
// clang-format on

enum class Signature : uint8_t {
    any,
    alike,          // the operands have the result's type
    reals,          // the same, and that is a float
    integers,       // nothing is a float
    magnitude,      // floats give their own type, and integers an integer
    comparison,     // operands of one type give a bool
    logic,          // all are bool
    classification, // a float gives a bool
    choice,         // an index, then operands of the result's type
};

struct OpFacts {
    const char *name;
    int operands; // -1 for any number
    Signature signature;
};

const OpFacts &facts_of(Op op);
std::optional<Op> op_named(std::string_view name);

} // namespace hldump::tool::ir
