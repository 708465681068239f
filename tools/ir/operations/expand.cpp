#include "ir/operations/expand.h"

namespace hldump::tool::ir {

NodeId append_expanded(Definition &definition, Node node, uint32_t halide) {
    const OpFacts &facts = facts_of(node.op);
    if (const Spelling spelling = definition.is_of_floats(node) ? facts.floats.spelling : facts.integers.spelling) {
        Speller speller(definition, node, halide);
        node.same_as = spelling(speller);
    }
    definition.nodes.push_back(std::move(node));
    return static_cast<NodeId>(definition.nodes.size() - 1);
}

NodeId Speller::make(Op op, Type result, std::vector<NodeId> from) {
    Node &node = definition_.nodes.emplace_back();
    node.op = op;
    node.type = result;
    node.operands = std::move(from);
    node.is_spelling = true;
    return static_cast<NodeId>(definition_.nodes.size() - 1);
}

NodeId Speller::cast(Type to, NodeId value) {
    return type_of(value) == to ? definition_.resolved(value) : make(Op::cast, to, {value});
}

NodeId Speller::constant(Type of, double value) {
    const NodeId id = make(Op::constant, of, {});
    definition_.nodes[id].value =
        is_real(of) ? round_to_float(of, value) : integer_scalar(of, static_cast<Int128>(value));
    return id;
}

NodeId Speller::unknown(const char *name) {
    const NodeId id = make(Op::unknown, {});
    definition_.nodes[id].name = name;
    return id;
}

// A weight that is a float is first made a fraction of the result's range.
std::optional<NodeId> spell_lerp_of_integers(Speller &s) {
    const Type weight_type = s.type_of(s[2]);
    if (!is_real(weight_type)) {
        return std::nullopt;
    }
    if (s.type == Type::boolean) {
        return s.make(Op::select, {s.make(Op::lt, {s.constant(weight_type, 0.5), s[2]}), s[1], s[0]});
    }
    const Type fixed = type_with(Kind::unsigned_integer, size_of(s.type)).value_or(Type::u64);
    const Type wide = bits_of(s.type) >= 32 || weight_type == Type::f64 ? Type::f64 : Type::f32;
    const NodeId scale = s.constant(wide, static_cast<double>(highest_of(fixed)));
    return s.make(Op::lerp, {s[0], s[1], s.cast(fixed, s.make(Op::mul, wide, {scale, s.cast(wide, s[2])}))});
}

std::optional<NodeId> spell_lerp_of_reals(Speller &s) {
    const Type weight_type = s.type_of(s[2]), wide = bits_of(s.type) == 16 ? Type::f32 : s.type;
    NodeId weight = s.cast(wide, s[2]);
    if (!is_real(weight_type)) {
        weight = s.make(Op::div, wide, {weight, s.constant(wide, static_cast<double>(highest_of(weight_type)))});
    }
    const NodeId rest = s.make(Op::sub, wide, {s.constant(wide, 1), weight});
    const NodeId of_zero = s.make(Op::mul, wide, {s.cast(wide, s[0]), rest});
    return s.cast(s.type, s.make(Op::add, wide, {of_zero, s.make(Op::mul, wide, {s.cast(wide, s[1]), weight})}));
}

// An index that is not the very number of an arm takes the last.
std::optional<NodeId> spell_mux_by_real(Speller &s) {
    if (!is_real(s.type_of(s[0]))) {
        return std::nullopt;
    }
    std::vector<NodeId> operands = s.operands;
    const auto arms = static_cast<int>(operands.size() - 1);
    operands[0] = s.constant(Type::i32, arms - 1);
    for (int arm = arms - 2; arm >= 0; arm--) {
        const NodeId is_it = s.make(Op::eq, Type::boolean, {s[0], s.constant(s.type_of(s[0]), arm)});
        operands[0] = s.make(Op::select, Type::i32, {is_it, s.constant(Type::i32, arm), operands[0]});
    }
    return s.make(Op::mux, operands);
}

// Floats have no limits but their infinities. Before Halide 18, both 16-bit ones ended where float16 does.
std::optional<NodeId> spell_saturation_to_real(Speller &s) {
    if (!is_real(s.type)) {
        return std::nullopt;
    }
    if (bits_of(s.type) != 16 || s.halide >= 18) {
        return s.cast(s.type, s[0]);
    }
    const Type from = s.type_of(s[0]), wide = bits_of(from) > 16 && is_real(from) ? from : Type::f64;
    const double largest = precision_of(Type::f16).largest;
    const NodeId given = s.cast(wide, s[0]);
    const NodeId is_beyond = s.make(Op::lt, Type::boolean, {s.constant(wide, largest), s.make(Op::abs, wide, {given})});
    if (s.halide == 0) {
        return s.make(Op::select, {is_beyond, s.unknown("saturating_cast"), s.cast(s.type, s[0])});
    }
    const NodeId is_negative = s.make(Op::lt, Type::boolean, {given, s.constant(wide, 0)});
    const NodeId limit = s.make(Op::select, {is_negative, s.constant(s.type, -largest), s.constant(s.type, largest)});
    return s.make(Op::select, {is_beyond, limit, s.cast(s.type, s[0])});
}

} // namespace hldump::tool::ir
