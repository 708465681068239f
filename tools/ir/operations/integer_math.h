// Integers of unlimited width, for the meanings in operations.cpp. All are exact modulo 2^128.
#pragma once

#include <optional>

#include "ir/types.h"

namespace hldump::tool::ir {

constexpr size_t max_integer_operands = 3;

struct IntegerOperands {
    Int128 a, b, c;
    Type type, type_of_c; // the first is the result's

    uint64_t bits() const {
        return integer_scalar(type, a).bits;
    }
};

Int128 sum(Int128 a, Int128 b);
Int128 difference(Int128 a, Int128 b);
Int128 product(Int128 a, Int128 b);

// Rounds so that the remainder is not negative, and gives 0 for a divisor of 0.
Int128 euclidean_quotient(Int128 a, Int128 b);

// A negative amount shifts left. Nothing for an amount of `bits` or more.
std::optional<Int128> shifted_right(Int128 value, Int128 amount, int bits, bool rounds);

// a * b >> c, saturated.
std::optional<Int128> scaled_product(const IntegerOperands &operands, bool rounds);

// From a to b. The weight c is a fraction of its type's greatest value.
std::optional<Int128> interpolated(const IntegerOperands &operands);

} // namespace hldump::tool::ir
