// One row for each operation: its name, its types, how it prints, and what it means on integers and on floats.
#include "ir/operations/operations.h"

#include <algorithm>

#include "ir/operations/expand.h"

namespace hldump::tool::ir {
namespace {

// ---- Types ----

using Types = const std::vector<Type> &;

bool all_are(Type type, Types types, size_t first = 0) {
    return std::all_of(types.begin() + static_cast<ptrdiff_t>(first), types.end(),
                       [&](Type other) { return other == type; });
}

constexpr Signature any(int operands) {
    return {operands, [](Type, Types) { return true; }};
}
constexpr Signature alike(int operands) {
    return {operands, [](Type result, Types types) { return all_are(result, types); }};
}
constexpr Signature reals(int operands) {
    return {operands, [](Type result, Types types) { return is_real(result) && all_are(result, types); }};
}
constexpr Signature integers(int operands) {
    return {operands, [](Type result, Types types) {
                return !is_real(result) && std::none_of(types.begin(), types.end(), is_real);
            }};
}
constexpr Signature bools(int operands) {
    return {operands, [](Type result, Types types) { return result == Type::boolean && all_are(result, types); }};
}
// Floats give their own type, and integers an integer.
constexpr Signature to_magnitude(int operands) {
    return {operands, [](Type result, Types types) {
                return all_are(is_real(result) || is_real(types[0]) ? result : types[0], types);
            }};
}
constexpr Signature coordinate = {Signature::any_number, [](Type, Types types) { return all_are(Type::i32, types); }};
constexpr Signature two_to_bool = {
    2, [](Type result, Types types) { return result == Type::boolean && all_are(types[0], types); }};
constexpr Signature real_to_bool = {
    1, [](Type result, Types types) { return result == Type::boolean && is_real(types[0]); }};

// ---- Notation ----

constexpr Notation own = {Notation::Form::own, "", 0}, call = {Notation::Form::call, "", 0};
constexpr Notation typed_call = {Notation::Form::typed_call, "", 0};

constexpr Notation prefix(const char *symbol) {
    return {Notation::Form::prefix, symbol, 12};
}
constexpr Notation infix(const char *symbol, int precedence) {
    return {Notation::Form::infix, symbol, precedence};
}

// ---- Meanings ----

using Extremes = OnIntegers::Extremes;
using Overflow = OnIntegers::Overflow;
using Coarse = OnFloats::Coarse;
using I = const IntegerOperands &;
using Exact = std::optional<Int128>;
using S = Speller &;
using Spelled = std::optional<uint32_t>;

constexpr OnIntegers exactly(Exact (*value)(I), Extremes extremes, Overflow overflow, Spelling spelling = nullptr) {
    return {value, extremes, overflow, spelling};
}
constexpr OnIntegers monotone(Exact (*value)(I), Spelling spelling = nullptr) {
    return {value, Extremes::ends, Overflow::stays, spelling};
}
constexpr OnFloats by_kernel(Kernel kernel, double (*value)(double, double), double roundings) {
    return {kernel, value, roundings, nullptr, nullptr, Coarse::nowhere, nullptr};
}
// For those that pass on or convert an operand, or have none.
constexpr OnFloats by_kernel(Kernel kernel, Spelling spelling = nullptr) {
    return {kernel, nullptr, 0, nullptr, nullptr, Coarse::nowhere, spelling};
}
constexpr OnFloats function(double (*value)(double, double), Estimate (*estimate)(const FloatOperands &),
                            GpuError (*gpu_error)(const GpuOperands &), Coarse coarse = Coarse::nowhere) {
    constexpr double library_roundings = 8;
    return {Kernel::function, value, library_roundings, estimate, gpu_error, coarse, nullptr};
}

// Either of these does for integers and for floats.
struct SpelledAs {
    Spelling spelling;

    constexpr operator OnIntegers() const { // NOLINT(google-explicit-constructor)
        return {nullptr, Extremes::anywhere, Overflow::stays, spelling};
    }
    constexpr operator OnFloats() const { // NOLINT(google-explicit-constructor)
        return by_kernel(Kernel::none, spelling);
    }
};
constexpr SpelledAs none = {nullptr};

constexpr OnFloats leaf = by_kernel(Kernel::leaf);

template<Op op>
constexpr SpelledAs widened = {[](S s) -> Spelled {
    return s.make(op, {s.cast(s.type, s[0]), s.cast(s.type, s[1])});
}};
template<Op op>
constexpr SpelledAs widened_shift = {[](S s) -> Spelled {
    return s.make(op, {s.cast(s.type, s[0]), s[1]});
}};
template<Op op>
constexpr SpelledAs swapped = {[](S s) -> Spelled {
    return s.make(op, {s[1], s[0]});
}};
template<Op op>
constexpr SpelledAs same_as = {[](S s) -> Spelled {
    return s.make(op, {s[0], s[1]});
}};

template<size_t position>
constexpr SpelledAs operand = {[](S s) -> Spelled { return s.cast(s.type, s[position]); }};

template<double (*Function)(double)>
double of_x(double x, double) {
    return Function(x);
}

// clang-format off
constexpr OpFacts table[] = {
    {Op::constant, "const", any(0), own, none, leaf},
    {Op::var, "var", {0, [](Type result, Types) { return result == Type::i32; }}, own, none, leaf},
    {Op::param, "param", any(0), own, none, leaf},
    {Op::min_of, "min_of", integers(0), own, none, leaf},
    {Op::extent_of, "extent_of", integers(0), own, none, leaf},
    {Op::stride_of, "stride_of", integers(0), own, none, leaf},
    {Op::read, "read", coordinate, own, none, leaf},
    {Op::input, "input", coordinate, own, none, leaf},
    {Op::unknown, "extern", any(Signature::any_number), own, none, leaf},
    {Op::undef, "undef", any(0), call, none, leaf},

    {Op::add, "add", alike(2), infix("+", 9),
     exactly([](I o) -> Exact { return sum(o.a, o.b); }, Extremes::ends, Overflow::cancels_or_fault),
     by_kernel(Kernel::sum, [](double x, double y) { return x + y; }, 1)},
    {Op::sub, "sub", alike(2), infix("-", 9),
     exactly([](I o) -> Exact { return difference(o.a, o.b); }, Extremes::ends, Overflow::cancels_or_fault),
     by_kernel(Kernel::sum, [](double x, double y) { return x - y; }, 1)},
    {Op::mul, "mul", alike(2), infix("*", 10),
     exactly([](I o) -> Exact { return product(o.a, o.b); }, Extremes::ends, Overflow::cancels_or_fault),
     by_kernel(Kernel::product, [](double x, double y) { return x * y; }, 1)},
    // A float quotient may be a product with a refined estimate of the reciprocal.
    {Op::div, "div", alike(2), infix("/", 10),
     exactly([](I o) -> Exact { return euclidean_quotient(o.a, o.b); },
             Extremes::ends_unless_divisor_spans_0, Overflow::stays_or_fault),
     by_kernel(Kernel::quotient, [](double x, double y) { return x / y; }, 3)},
    {Op::mod, "mod", alike(2), infix("%", 10),
     exactly([](I o) -> Exact { return o.b == 0 ? 0 : difference(o.a, product(o.b, euclidean_quotient(o.a, o.b))); },
             Extremes::ends_within_a_period, Overflow::stays),
     SpelledAs{[](S s) -> Spelled {
         const uint32_t quotient = s.make(Op::floor, {s.make(Op::div, {s[0], s[1]})});
         return s.make(Op::sub, {s[0], s.make(Op::mul, {s[1], quotient})});
     }}},
    {Op::div_round_to_zero, "div_round_to_zero", integers(2), call,
     exactly([](I o) { return o.b == 0 ? Exact() : o.b == -1 ? difference(0, o.a) : o.a / o.b; },
             Extremes::ends_unless_divisor_spans_0, Overflow::stays_or_fault),
     none},
    {Op::min, "min", alike(2), call,
     monotone([](I o) -> Exact { return std::min(o.a, o.b); }),
     by_kernel(Kernel::extreme, [](double x, double y) { return std::min(x, y); }, 0)},
    {Op::max, "max", alike(2), own,
     monotone([](I o) -> Exact { return std::max(o.a, o.b); }),
     by_kernel(Kernel::extreme, [](double x, double y) { return std::max(x, y); }, 0)},
    {Op::abs, "abs", to_magnitude(1), call,
     exactly([](I o) -> Exact { return o.a < 0 ? difference(0, o.a) : o.a; },
             Extremes::ends_unless_operands_meet, Overflow::stays),
     by_kernel(Kernel::magnitude, of_x<std::fabs>, 0)},
    {Op::absd, "absd", to_magnitude(2), call,
     exactly([](I o) -> Exact { return o.a < o.b ? difference(o.b, o.a) : difference(o.a, o.b); },
             Extremes::ends_unless_operands_meet, Overflow::stays),
     SpelledAs{[](S s) -> Spelled { return s.make(Op::abs, {s.make(Op::sub, {s[0], s[1]})}); }}},
    {Op::lerp, "lerp",
     {3, [](Type result, Types types) {
          return types[0] == result && types[1] == result && !is_signed(types[2]) && !is_wide_integer(result);
      }},
     call, monotone(interpolated, spell_lerp_of_integers), SpelledAs{spell_lerp_of_reals}},
    {Op::promise, "unsafe_promise_clamped", alike(3), call, none, by_kernel(Kernel::promise)},
    {Op::likely, "likely", alike(1), call, operand<0>, operand<0>},
    {Op::likely_if_innermost, "likely_if_innermost", alike(1), call, operand<0>, operand<0>},
    {Op::memoize_tag, "memoize_tag",
     {Signature::any_number, [](Type result, Types types) { return !types.empty() && types[0] == result; }},
     call, operand<0>, operand<0>},
    {Op::require, "require",
     {2, [](Type result, Types types) { return types[0] == Type::boolean && types[1] == result; }},
     call, operand<1>, operand<1>},

    {Op::eq, "eq", two_to_bool, infix("==", 6),
     exactly([](I o) -> Exact { return o.a == o.b; }, Extremes::ends_unless_operands_meet, Overflow::stays),
     by_kernel(Kernel::comparison, [](double x, double y) -> double { return x == y; }, 0)},
    {Op::ne, "ne", two_to_bool, infix("!=", 6),
     exactly([](I o) -> Exact { return o.a != o.b; }, Extremes::ends_unless_operands_meet, Overflow::stays),
     by_kernel(Kernel::comparison, [](double x, double y) -> double { return x != y; }, 0)},
    {Op::lt, "lt", two_to_bool, infix("<", 7),
     monotone([](I o) -> Exact { return o.a < o.b; }),
     by_kernel(Kernel::comparison, [](double x, double y) -> double { return x < y; }, 0)},
    {Op::le, "le", two_to_bool, infix("<=", 7),
     monotone([](I o) -> Exact { return o.a <= o.b; }),
     by_kernel(Kernel::comparison, [](double x, double y) -> double { return x <= y; }, 0)},
    {Op::logical_and, "and", bools(2), infix("&&", 2),
     monotone([](I o) -> Exact { return o.a & o.b; }), by_kernel(Kernel::choice)},
    {Op::logical_or, "or", bools(2), infix("||", 1),
     monotone([](I o) -> Exact { return o.a | o.b; }), by_kernel(Kernel::choice)},
    {Op::logical_not, "not", bools(1), prefix("!"), monotone([](I o) -> Exact { return o.a == 0; }), none},
    {Op::select, "select",
     {3, [](Type result, Types types) { return types[0] == Type::boolean && all_are(result, types, 1); }},
     call, none, by_kernel(Kernel::choice)},
    {Op::mux, "mux",
     {Signature::any_number, [](Type result, Types types) { return types.size() >= 2 && all_are(result, types, 1); }},
     call, none, by_kernel(Kernel::choice, spell_mux_by_real)},
    {Op::cast, "cast", any(1), own,
     exactly([](I o) -> Exact { return o.a; }, Extremes::ends, Overflow::cancels), by_kernel(Kernel::conversion)},
    {Op::saturating_cast, "saturating_cast", any(1), typed_call,
     monotone([](I o) -> Exact { return saturated_to(o.type, o.a); }),
     by_kernel(Kernel::conversion, spell_saturation_to_real)},
    {Op::reinterpret, "reinterpret",
     {1, [](Type result, Types types) { return bits_of(types[0]) == bits_of(result); }}, typed_call,
     exactly([](I o) -> Exact { return wrapped_to(o.type, o.a); },
             Extremes::ends_unless_sign_changes, Overflow::cancels),
     by_kernel(Kernel::conversion)},

    {Op::bitwise_and, "bitwise_and", integers(2), infix("&", 5),
     exactly([](I o) -> Exact { return o.a & o.b; }, Extremes::ends_if_mask_is_even, Overflow::cancels), none},
    {Op::bitwise_or, "bitwise_or", integers(2), infix("|", 3),
     exactly([](I o) -> Exact { return o.a | o.b; }, Extremes::ends_if_mask_is_even, Overflow::cancels), none},
    {Op::bitwise_xor, "bitwise_xor", integers(2), infix("^", 4),
     exactly([](I o) -> Exact { return o.a ^ o.b; }, Extremes::ends_if_mask_is_even, Overflow::cancels), none},
    {Op::bitwise_not, "bitwise_not", integers(1), prefix("~"),
     exactly([](I o) -> Exact { return difference(lowest_of(o.type) + highest_of(o.type), o.a); },
             Extremes::ends, Overflow::cancels),
     none},
    {Op::shift_left, "shift_left", integers(2), infix("<<", 8),
     exactly([](I o) { return shifted_right(o.a, difference(0, o.b), bits_of(o.type), false); },
             Extremes::ends, Overflow::cancels),
     none},
    {Op::shift_right, "shift_right", integers(2), infix(">>", 8),
     monotone([](I o) { return shifted_right(o.a, o.b, bits_of(o.type), false); }), none},

    {Op::saturating_add, "saturating_add", alike(2), call,
     monotone([](I o) -> Exact { return saturated_to(o.type, sum(o.a, o.b)); }), same_as<Op::add>},
    {Op::saturating_sub, "saturating_sub", alike(2), call,
     monotone([](I o) -> Exact { return saturated_to(o.type, difference(o.a, o.b)); }), same_as<Op::sub>},
    {Op::halving_add, "halving_add", integers(2), call,
     monotone([](I o) -> Exact { return sum(o.a, o.b) >> 1; }), none},
    {Op::rounding_halving_add, "rounding_halving_add", integers(2), call,
     monotone([](I o) -> Exact { return sum(sum(o.a, o.b), 1) >> 1; }), none},
    {Op::rounding_shift_right, "rounding_shift_right", integers(2), call,
     monotone([](I o) { return shifted_right(o.a, o.b, bits_of(o.type), true); }), none},

    {Op::floor, "floor", reals(1), call, none, by_kernel(Kernel::whole, of_x<std::floor>, 0)},
    {Op::ceil, "ceil", reals(1), call, none, by_kernel(Kernel::whole, of_x<std::ceil>, 0)},
    {Op::round, "round", reals(1), call, none, by_kernel(Kernel::whole, of_x<std::nearbyint>, 0)},
    {Op::trunc, "trunc", reals(1), call, none, by_kernel(Kernel::whole, of_x<std::trunc>, 0)},
    {Op::sqrt, "sqrt", reals(1), call, none, by_kernel(Kernel::root, of_x<std::sqrt>, 4)},
    {Op::fast_inverse, "fast_inverse", reals(1), call, none,
     function([](double x, double) { return 1 / x; }, of_inverse, gpu::of_estimate, Coarse::everywhere)},
    {Op::fast_inverse_sqrt, "fast_inverse_sqrt", reals(1), call, none,
     function([](double x, double) { return 1 / std::sqrt(x); }, of_inverse_root, gpu::of_estimate, Coarse::everywhere)},

    // No other file knows of those from here on.
    {Op::unnamed, "gt", two_to_bool, infix(">", 7), swapped<Op::lt>, swapped<Op::lt>},
    {Op::unnamed, "ge", two_to_bool, infix(">=", 7), swapped<Op::le>, swapped<Op::le>},
    {Op::unnamed, "is_nan", real_to_bool, call, none,
     by_kernel(Kernel::classification, [](double x, double) -> double { return std::isnan(x); }, 0)},
    {Op::unnamed, "is_inf", real_to_bool, call, none,
     by_kernel(Kernel::classification, [](double x, double) -> double { return std::isinf(x); }, 0)},
    {Op::unnamed, "is_finite", real_to_bool, call, none,
     by_kernel(Kernel::classification, [](double x, double) -> double { return std::isfinite(x); }, 0)},

    {Op::unnamed, "mod_round_to_zero", integers(2), call,
     exactly([](I o) { return o.b == 0 ? Exact() : o.b == -1 ? 0 : o.a % o.b; }, Extremes::anywhere, Overflow::stays),
     none},
    {Op::unnamed, "popcount", integers(1), call,
     exactly([](I o) -> Exact { return __builtin_popcountll(o.bits()); }, Extremes::anywhere, Overflow::stays), none},
    {Op::unnamed, "count_leading_zeros", integers(1), call,
     exactly([](I o) -> Exact { return bits_of(o.type) - (o.bits() == 0 ? 0 : 64 - __builtin_clzll(o.bits())); },
             Extremes::anywhere, Overflow::stays),
     none},
    {Op::unnamed, "count_trailing_zeros", integers(1), call,
     exactly([](I o) -> Exact { return o.bits() == 0 ? bits_of(o.type) : __builtin_ctzll(o.bits()); },
             Extremes::anywhere, Overflow::stays),
     none},

    {Op::unnamed, "widening_add", any(2), call, widened<Op::add>, widened<Op::add>},
    {Op::unnamed, "widening_sub", any(2), call, widened<Op::sub>, widened<Op::sub>},
    {Op::unnamed, "widening_mul", any(2), call, widened<Op::mul>, widened<Op::mul>},
    {Op::unnamed, "widen_right_add", any(2), call, widened<Op::add>, widened<Op::add>},
    {Op::unnamed, "widen_right_sub", any(2), call, widened<Op::sub>, widened<Op::sub>},
    {Op::unnamed, "widen_right_mul", any(2), call, widened<Op::mul>, widened<Op::mul>},
    {Op::unnamed, "widening_shift_left", integers(2), call, widened_shift<Op::shift_left>, none},
    {Op::unnamed, "widening_shift_right", integers(2), call, widened_shift<Op::shift_right>, none},
    {Op::unnamed, "halving_sub", integers(2), call,
     monotone([](I o) -> Exact { return difference(o.a, o.b) >> 1; }), none},
    {Op::unnamed, "rounding_halving_sub", integers(2), call,
     monotone([](I o) -> Exact { return sum(difference(o.a, o.b), 1) >> 1; }), none},
    {Op::unnamed, "rounding_shift_left", integers(2), call,
     monotone([](I o) { return shifted_right(o.a, difference(0, o.b), bits_of(o.type), true); }), none},
    {Op::unnamed, "mul_shift_right", integers(3), call, monotone([](I o) { return scaled_product(o, false); }), none},
    {Op::unnamed, "rounding_mul_shift_right", integers(3), call,
     monotone([](I o) { return scaled_product(o, true); }), none},

    // The product of narrower floats is exact in float64, so only the sum is rounded.
    {Op::unnamed, "fma", reals(3), call, none,
     SpelledAs{[](S s) -> Spelled {
         const uint32_t product = s.make(Op::mul, Type::f64, {s.cast(Type::f64, s[0]), s.cast(Type::f64, s[1])});
         return s.cast(s.type, s.make(Op::add, Type::f64, {product, s.cast(Type::f64, s[2])}));
     }}},
    {Op::unnamed, "exp", reals(1), call, none, function(of_x<std::exp>, of_exponential, gpu::as_on_cpu)},
    {Op::unnamed, "log", reals(1), call, none, function(of_x<std::log>, of_logarithm, gpu::of_logarithm)},
    {Op::unnamed, "pow", reals(2), call, none, function(std::pow, of_power, gpu::of_power)},
    {Op::unnamed, "sin", reals(1), call, none, function(of_x<std::sin>, of_wave, gpu::of_wave, Coarse::in_shaders)},
    {Op::unnamed, "cos", reals(1), call, none, function(of_x<std::cos>, of_wave, gpu::of_wave, Coarse::in_shaders)},
    {Op::unnamed, "tan", reals(1), call, none,
     function(of_x<std::tan>, of_tangent, gpu::of_tangent, Coarse::in_shaders)},
    {Op::unnamed, "asin", reals(1), call, none,
     function(of_x<std::asin>, of_curve_within_1, gpu::of_arcsine, Coarse::in_shaders)},
    {Op::unnamed, "acos", reals(1), call, none,
     function(of_x<std::acos>, of_curve_within_1, gpu::of_arcsine, Coarse::in_shaders)},
    {Op::unnamed, "atan", reals(1), call, none,
     function(of_x<std::atan>, of_gentle_curve, gpu::of_arctangent, Coarse::in_shaders)},
    {Op::unnamed, "atan2", reals(2), call, none,
     function(std::atan2, of_angle, gpu::of_arctangent, Coarse::in_shaders)},
    {Op::unnamed, "sinh", reals(1), call, none, function(of_x<std::sinh>, of_curve, gpu::of_sinh)},
    {Op::unnamed, "cosh", reals(1), call, none, function(of_x<std::cosh>, of_curve, gpu::of_sinh)},
    {Op::unnamed, "tanh", reals(1), call, none, function(of_x<std::tanh>, of_gentle_curve, gpu::of_tanh)},
    {Op::unnamed, "asinh", reals(1), call, none, function(of_x<std::asinh>, of_gentle_curve, gpu::of_asinh)},
    {Op::unnamed, "acosh", reals(1), call, none, function(of_x<std::acosh>, of_curve_from_1, gpu::of_acosh)},
    {Op::unnamed, "atanh", reals(1), call, none, function(of_x<std::atanh>, of_curve_within_1, gpu::of_atanh)},
};
// clang-format on

constexpr bool is_in_order() {
    for (size_t i = 0; i < std::size(table); i++) {
        if (table[i].op != static_cast<Op>(std::min(i, static_cast<size_t>(Op::unnamed)))) {
            return false;
        }
    }
    return std::size(table) >= static_cast<size_t>(Op::unnamed);
}
static_assert(is_in_order(), "each named operation needs a row, in the order of Op");

} // namespace

size_t op_count() {
    return std::size(table);
}

const OpFacts &facts_of(Op op) {
    return table[static_cast<size_t>(op)];
}

std::optional<Op> op_named(std::string_view name) {
    const auto *found =
        std::find_if(std::begin(table), std::end(table), [&](const OpFacts &row) { return name == row.name; });
    return found == std::end(table) ? std::nullopt : std::optional(static_cast<Op>(found - table));
}

} // namespace hldump::tool::ir
