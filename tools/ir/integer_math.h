// What each integer operation means, before its result is fitted to its type.
#pragma once

#include <optional>

#include "ir/operations.h"
#include "ir/types.h"

namespace hldump::tool::ir {

constexpr size_t max_integer_operands = 3;

struct IntegerOperation {
    Op op;
    Type type;
    Type operand_types[max_integer_operands];

    // Exact, modulo 2^128. Nothing where Halide leaves it undefined.
    std::optional<Int128> operator()(Int128 a, Int128 b, Int128 c) const;
};

// Rounds so that the remainder is not negative, and gives 0 for a divisor of 0.
Int128 euclidean_quotient(Int128 a, Int128 b);

} // namespace hldump::tool::ir
