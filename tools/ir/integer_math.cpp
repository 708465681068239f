#include "ir/integer_math.h"

namespace hldump::tool::ir {
namespace {

Int128 sum(Int128 a, Int128 b) {
    return static_cast<Int128>(static_cast<UInt128>(a) + static_cast<UInt128>(b));
}

Int128 difference(Int128 a, Int128 b) {
    return static_cast<Int128>(static_cast<UInt128>(a) - static_cast<UInt128>(b));
}

Int128 product(Int128 a, Int128 b) {
    return static_cast<Int128>(static_cast<UInt128>(a) * static_cast<UInt128>(b));
}

// A negative amount shifts left.
std::optional<Int128> shifted_right(Int128 value, Int128 amount, int bits, bool rounds) {
    if (amount >= bits || amount <= -bits) {
        return std::nullopt;
    }
    if (amount <= 0) {
        return product(value, Int128{1} << -amount);
    }
    return (value >> amount) + (rounds ? value >> (amount - 1) & 1 : 0);
}

std::optional<Int128> scaled_product(Type type, Int128 a, Int128 b, Int128 amount, bool rounds) {
    Int128 whole = 0;
    if (__builtin_mul_overflow(a, b, &whole)) {
        return std::nullopt;
    }
    const std::optional<Int128> shifted = shifted_right(whole, amount, 2 * bits_of(type), rounds);
    return shifted ? std::optional(saturated_to(type, *shifted)) : std::nullopt;
}

// The weight is a fraction of its type's greatest value, and is first given the result's width.
Int128 interpolated(Type type, Int128 zero, Int128 one, Type weight_type, Int128 weight) {
    const Int128 full = (Int128{1} << bits_of(type)) - 1, weight_full = highest_of(weight_type);
    if (type == Type::boolean) {
        return weight > weight_full / 2 ? one : zero;
    }
    weight = weight_full > full ? weight / (weight_full / full) : product(weight, full / weight_full);
    const Int128 mixed = sum(product(zero, difference(full, weight)), product(one, weight));
    return euclidean_quotient(sum(mixed, full / 2), full);
}

Int128 count_bits(Op op, Type type, Int128 value) {
    const uint64_t bits = integer_scalar(type, value).bits;
    if (op == Op::popcount) {
        return __builtin_popcountll(bits);
    }
    if (bits == 0) {
        return bits_of(type);
    }
    return op == Op::count_leading_zeros ? __builtin_clzll(bits) - (64 - bits_of(type)) : __builtin_ctzll(bits);
}

} // namespace

Int128 euclidean_quotient(Int128 a, Int128 b) {
    if (b == 0 || b == -1) {
        return product(a, b);
    }
    // Dividing 64 bits is several times as fast.
    const bool is_narrow = fits(Type::i64, a) && fits(Type::i64, b);
    const Int128 quotient = is_narrow ? static_cast<int64_t>(a) / static_cast<int64_t>(b) : a / b;
    return a - quotient * b >= 0 ? quotient : b > 0 ? quotient - 1 : quotient + 1;
}

std::optional<Int128> IntegerOperation::operator()(Int128 a, Int128 b, Int128 c) const {
    switch (op) {
    case Op::add:
        return sum(a, b);
    case Op::sub:
        return difference(a, b);
    case Op::mul:
        return product(a, b);
    case Op::div:
        return euclidean_quotient(a, b);
    case Op::mod:
        return b == 0 ? 0 : difference(a, product(b, euclidean_quotient(a, b)));
    case Op::div_round_to_zero:
        return b == 0 ? std::nullopt : std::optional(b == -1 ? difference(0, a) : a / b);
    case Op::mod_round_to_zero:
        return b == 0 ? std::nullopt : std::optional(b == -1 ? 0 : a % b);
    case Op::min:
        return a < b ? a : b;
    case Op::max:
        return a < b ? b : a;
    case Op::abs:
        return a < 0 ? difference(0, a) : a;
    case Op::absd:
        return a < b ? difference(b, a) : difference(a, b);
    case Op::lerp:
        return interpolated(type, a, b, operand_types[2], c);
    case Op::eq:
        return a == b;
    case Op::ne:
        return a != b;
    case Op::lt:
        return a < b;
    case Op::le:
        return a <= b;
    case Op::logical_not:
        return a == 0;
    case Op::cast:
        return a;
    case Op::saturating_cast:
        return saturated_to(type, a);
    case Op::reinterpret:
        return wrapped_to(type, a);
    case Op::logical_and:
    case Op::bitwise_and:
        return a & b;
    case Op::logical_or:
    case Op::bitwise_or:
        return a | b;
    case Op::bitwise_xor:
        return a ^ b;
    case Op::bitwise_not:
        return difference(lowest_of(type) + highest_of(type), a);
    case Op::shift_left:
    case Op::rounding_shift_left:
        return shifted_right(a, difference(0, b), bits_of(type), op == Op::rounding_shift_left);
    case Op::shift_right:
    case Op::rounding_shift_right:
        return shifted_right(a, b, bits_of(type), op == Op::rounding_shift_right);
    case Op::popcount:
    case Op::count_leading_zeros:
    case Op::count_trailing_zeros:
        return count_bits(op, type, a);
    case Op::saturating_add:
        return saturated_to(type, sum(a, b));
    case Op::saturating_sub:
        return saturated_to(type, difference(a, b));
    case Op::halving_add:
        return sum(a, b) >> 1;
    case Op::halving_sub:
        return difference(a, b) >> 1;
    case Op::rounding_halving_add:
        return sum(sum(a, b), 1) >> 1;
    case Op::rounding_halving_sub:
        return sum(difference(a, b), 1) >> 1;
    case Op::mul_shift_right:
    case Op::rounding_mul_shift_right:
        return scaled_product(type, a, b, c, op == Op::rounding_mul_shift_right);
    default:
        return std::nullopt;
    }
}

} // namespace hldump::tool::ir
