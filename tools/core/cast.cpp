#include "core/cast.h"

#include <algorithm>
#include <cmath>

#include "core/blocks.h"
#include "core/error.h"
#include "core/text.h"

namespace hldump::tool {
namespace {

// Folds the bits that a double would lose into its last one, so that rounding the result to a
// narrower float is the same as rounding the integer.
double to_double_for_narrowing(Int128 value) {
    auto magnitude = static_cast<uint64_t>(value < 0 ? -value : value);
    if (magnitude >> 53 != 0 && (magnitude & 0x7ff) != 0) {
        magnitude = (magnitude & ~uint64_t{0x7ff}) | 0x800;
    }
    return value < 0 ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

Scalar saturate(Int128 value, Type type, CastLosses &losses) {
    const size_t bits = 8 * size_of(type);
    const Int128 least = kind_of(type) == Kind::signed_integer ? -(Int128{1} << (bits - 1)) : 0;
    const Int128 clamped = std::clamp(value, least, least + (Int128{1} << bits) - 1);
    losses.saturated += clamped != value;
    return {type, static_cast<uint64_t>(clamped) & UINT64_MAX >> (64 - bits)};
}

Scalar cast_real(double value, Type type, CastLosses &losses) {
    if (is_float(type)) {
        const Scalar result = round_to_float(type, value);
        // Nothing this small overflows even E4M3, where Inf too becomes NaN.
        losses.overflowed += std::abs(value) > 448 && result.to_double() != value && !std::isfinite(result.to_double());
        return result;
    }
    if (std::isnan(value)) {
        losses.nans++;
        return {type, 0};
    }
    if (type == Type::boolean) {
        return {type, value != 0};
    }
    return saturate(static_cast<Int128>(std::round(std::clamp(value, -0x1p65, 0x1p65))), type, losses);
}

} // namespace

Encoding parse_encoding(std::string_view text) {
    if (const std::optional<Type> type = type_named(text)) {
        return {*type, std::nullopt};
    }
    constexpr std::string_view fixed = "fixed16:";
    if (starts_with(text, fixed)) {
        const std::optional<int64_t> exponent = parse_integer(text.substr(fixed.size()));
        if (!exponent || *exponent < -100 || *exponent > 100) {
            fail("in '{}', the exponent must be a whole number from -100 to 100", text);
        }
        return {Type::i16, 15 - static_cast<int>(*exponent)};
    }
    fail("'{}' is not a type; use bool, uint8 to uint64, int8 to int64, float16, bfloat16, float32, float64, "
         "float8_e4m3fn, float8_e5m2 or fixed16:E",
         text);
}

Scalar cast(Scalar value, Type type, CastLosses &losses) {
    if (!is_wide_integer(value.type) || type == Type::f64 || type == Type::boolean) {
        return cast_real(value.to_double(), type, losses);
    }
    return is_float(type) ? cast_real(to_double_for_narrowing(value.to_integer()), type, losses)
                          : saturate(value.to_integer(), type, losses);
}

std::optional<Scalar> cast_if_it_fits(Scalar value, Type type) {
    CastLosses losses;
    const Scalar result = cast(value, type, losses);
    const bool changed = !is_float(type) && result.to_double() != value.to_double();
    return changed || losses.saturated != 0 || losses.overflowed != 0 ? std::nullopt : std::optional(result);
}

Array cast(const Array &source, Type type, CastLosses &losses, int exponent) {
    if (source.type == type && exponent == 0) {
        return source;
    }
    const NewArray result(type, source.box);
    const size_t size = size_of(type);
    const bool needs_integers = is_wide_integer(source.type) && exponent == 0;
    const double scale = std::ldexp(1.0, exponent);
    for_each_block(source.box, Values::whole(source), nullptr, 0, count_of(source.box), [&](const Block &block) {
        double reals[block_size];
        uint64_t bits[block_size];
        widen(source.type, block.a, block.count, reals);
        for (size_t i = 0; i < block.count; i++) {
            bits[i] = needs_integers ? cast(Scalar::at(source.type, block.a + 8 * i), type, losses).bits
                                     : cast_real(reals[i] * scale, type, losses).bits;
        }
        copy_elements(result.data + block.index * size, static_cast<int64_t>(size),
                      reinterpret_cast<const uint8_t *>(bits), sizeof *bits, block.count, size);
        return true;
    });
    return result.array;
}

Array cast(const Array &source, Type type) {
    CastLosses ignored;
    return cast(source, type, ignored);
}

} // namespace hldump::tool
