#include "ir/operations.h"

#include <iterator>

namespace hldump::tool::ir {
namespace {

// In the order of Op.
constexpr OpFacts op_facts[] = {
    {"const", 0, Signature::any},
    {"var", 0, Signature::any},
    {"param", 0, Signature::any},
    {"min_of", 0, Signature::integers},
    {"extent_of", 0, Signature::integers},
    {"stride_of", 0, Signature::integers},
    {"read", -1, Signature::any},
    {"input", -1, Signature::any},
    {"extern", -1, Signature::any},
    {"undef", 0, Signature::any},
    {"add", 2, Signature::alike},
    {"sub", 2, Signature::alike},
    {"mul", 2, Signature::alike},
    {"div", 2, Signature::alike},
    {"mod", 2, Signature::alike},
    {"min", 2, Signature::alike},
    {"max", 2, Signature::alike},
    {"abs", 1, Signature::magnitude},
    {"absd", 2, Signature::magnitude},
    {"lerp", 3, Signature::any},
    {"div_round_to_zero", 2, Signature::integers},
    {"mod_round_to_zero", 2, Signature::integers},
    {"eq", 2, Signature::comparison},
    {"ne", 2, Signature::comparison},
    {"lt", 2, Signature::comparison},
    {"le", 2, Signature::comparison},
    {"gt", 2, Signature::comparison},
    {"ge", 2, Signature::comparison},
    {"and", 2, Signature::logic},
    {"or", 2, Signature::logic},
    {"not", 1, Signature::logic},
    {"is_nan", 1, Signature::classification},
    {"is_inf", 1, Signature::classification},
    {"is_finite", 1, Signature::classification},
    {"select", 3, Signature::choice},
    {"mux", -1, Signature::choice},
    {"cast", 1, Signature::any},
    {"saturating_cast", 1, Signature::any},
    {"reinterpret", 1, Signature::any},
    {"bitwise_and", 2, Signature::integers},
    {"bitwise_or", 2, Signature::integers},
    {"bitwise_xor", 2, Signature::integers},
    {"bitwise_not", 1, Signature::integers},
    {"shift_left", 2, Signature::integers},
    {"shift_right", 2, Signature::integers},
    {"popcount", 1, Signature::integers},
    {"count_leading_zeros", 1, Signature::integers},
    {"count_trailing_zeros", 1, Signature::integers},
    {"widening_add", 2, Signature::any},
    {"widening_sub", 2, Signature::any},
    {"widening_mul", 2, Signature::any},
    {"widening_shift_left", 2, Signature::integers},
    {"widening_shift_right", 2, Signature::integers},
    {"widen_right_add", 2, Signature::any},
    {"widen_right_sub", 2, Signature::any},
    {"widen_right_mul", 2, Signature::any},
    {"saturating_add", 2, Signature::alike},
    {"saturating_sub", 2, Signature::alike},
    {"halving_add", 2, Signature::integers},
    {"halving_sub", 2, Signature::integers},
    {"rounding_halving_add", 2, Signature::integers},
    {"rounding_halving_sub", 2, Signature::integers},
    {"rounding_shift_left", 2, Signature::integers},
    {"rounding_shift_right", 2, Signature::integers},
    {"mul_shift_right", 3, Signature::integers},
    {"rounding_mul_shift_right", 3, Signature::integers},
    {"unsafe_promise_clamped", 3, Signature::alike},
    {"floor", 1, Signature::reals},
    {"ceil", 1, Signature::reals},
    {"round", 1, Signature::reals},
    {"trunc", 1, Signature::reals},
    {"sqrt", 1, Signature::reals},
    {"exp", 1, Signature::reals},
    {"log", 1, Signature::reals},
    {"pow", 2, Signature::reals},
    {"sin", 1, Signature::reals},
    {"cos", 1, Signature::reals},
    {"tan", 1, Signature::reals},
    {"asin", 1, Signature::reals},
    {"acos", 1, Signature::reals},
    {"atan", 1, Signature::reals},
    {"atan2", 2, Signature::reals},
    {"sinh", 1, Signature::reals},
    {"cosh", 1, Signature::reals},
    {"tanh", 1, Signature::reals},
    {"asinh", 1, Signature::reals},
    {"acosh", 1, Signature::reals},
    {"atanh", 1, Signature::reals},
    {"fast_inverse", 1, Signature::reals},
    {"fast_inverse_sqrt", 1, Signature::reals},
};
static_assert(std::size(op_facts) == static_cast<size_t>(Op::fast_inverse_sqrt) + 1);

} // namespace

const OpFacts &facts_of(Op op) {
    return op_facts[static_cast<size_t>(op)];
}

std::optional<Op> op_named(std::string_view name) {
    for (const OpFacts &facts : op_facts) {
        if (name == facts.name) {
            return static_cast<Op>(&facts - op_facts);
        }
    }
    return std::nullopt;
}

} // namespace hldump::tool::ir
