#include "ir/operations/integer_math.h"

namespace hldump::tool::ir {

Int128 sum(Int128 a, Int128 b) {
    return static_cast<Int128>(static_cast<UInt128>(a) + static_cast<UInt128>(b));
}

Int128 difference(Int128 a, Int128 b) {
    return static_cast<Int128>(static_cast<UInt128>(a) - static_cast<UInt128>(b));
}

Int128 product(Int128 a, Int128 b) {
    return static_cast<Int128>(static_cast<UInt128>(a) * static_cast<UInt128>(b));
}

std::optional<Int128> shifted_right(Int128 value, Int128 amount, int bits, bool rounds) {
    if (amount >= bits || amount <= -bits) {
        return std::nullopt;
    }
    if (amount <= 0) {
        return product(value, Int128{1} << -amount);
    }
    return (value >> amount) + (rounds ? value >> (amount - 1) & 1 : 0);
}

std::optional<Int128> scaled_product(const IntegerOperands &operands, bool rounds) {
    Int128 whole = 0;
    if (__builtin_mul_overflow(operands.a, operands.b, &whole)) {
        return std::nullopt;
    }
    const std::optional<Int128> shifted = shifted_right(whole, operands.c, 2 * bits_of(operands.type), rounds);
    return shifted ? std::optional(saturated_to(operands.type, *shifted)) : std::nullopt;
}

// The weight is first given the result's width.
std::optional<Int128> interpolated(const IntegerOperands &operands) {
    auto [zero, one, weight, type, weight_type] = operands;
    const Int128 full = (Int128{1} << bits_of(type)) - 1, weight_full = highest_of(weight_type);
    if (type == Type::boolean) {
        return weight > weight_full / 2 ? one : zero;
    }
    weight = weight_full > full ? weight / (weight_full / full) : product(weight, full / weight_full);
    const Int128 mixed = sum(product(zero, difference(full, weight)), product(one, weight));
    return euclidean_quotient(sum(mixed, full / 2), full);
}

Int128 euclidean_quotient(Int128 a, Int128 b) {
    if (b == 0 || b == -1) {
        return product(a, b);
    }
    // Dividing 64 bits is several times as fast.
    const bool is_narrow = fits(Type::i64, a) && fits(Type::i64, b);
    const Int128 quotient = is_narrow ? static_cast<int64_t>(a) / static_cast<int64_t>(b) : a / b;
    return a - quotient * b >= 0 ? quotient : b > 0 ? quotient - 1 : quotient + 1;
}

} // namespace hldump::tool::ir
