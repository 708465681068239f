#include "ir/expand.h"

#include "ir/types.h"

namespace hldump::tool::ir {
namespace {

class Expander {
public:
    Expander(Definition &definition, uint32_t halide) : definition_(definition), halide_(halide) {
    }

    std::optional<NodeId> expand(const Node &node) {
        const Type type = node.type;
        const auto operand = [&](size_t i) { return node.operands[i]; };
        const auto widened = [&](Op op) { return make(op, type, {cast(type, operand(0)), cast(type, operand(1))}); };
        switch (node.op) {
        case Op::gt:
        case Op::ge:
            return make(node.op == Op::gt ? Op::lt : Op::le, type, {operand(1), operand(0)});
        case Op::widening_add:
        case Op::widen_right_add:
            return widened(Op::add);
        case Op::widening_sub:
        case Op::widen_right_sub:
            return widened(Op::sub);
        case Op::widening_mul:
        case Op::widen_right_mul:
            return widened(Op::mul);
        case Op::widening_shift_left:
            return make(Op::shift_left, type, {cast(type, operand(0)), operand(1)});
        case Op::widening_shift_right:
            return make(Op::shift_right, type, {cast(type, operand(0)), operand(1)});
        case Op::mux:
            return is_real(type_of(operand(0))) ? std::optional(mux_by_real(node)) : std::nullopt;
        case Op::lerp:
            return lerp(type, operand(0), operand(1), operand(2));
        default:
            return is_real(type) ? expand_real(node) : std::nullopt;
        }
    }

private:
    std::optional<NodeId> expand_real(const Node &node) {
        const Type type = node.type;
        const std::vector<NodeId> &operands = node.operands;
        switch (node.op) {
        case Op::saturating_add:
            return make(Op::add, type, operands);
        case Op::saturating_sub:
            return make(Op::sub, type, operands);
        case Op::absd:
            return make(Op::abs, type, {make(Op::sub, type, operands)});
        case Op::mod: {
            const NodeId quotient = make(Op::floor, type, {make(Op::div, type, operands)});
            return make(Op::sub, type, {operands[0], make(Op::mul, type, {operands[1], quotient})});
        }
        case Op::saturating_cast:
            return saturate(type, operands[0]);
        default:
            return std::nullopt;
        }
    }

    // An index that is not the very number of an arm takes the last.
    NodeId mux_by_real(const Node &node) {
        std::vector<NodeId> operands = node.operands;
        const NodeId index = operands[0];
        const auto arms = static_cast<int>(operands.size() - 1);
        operands[0] = integer(arms - 1);
        for (int arm = arms - 2; arm >= 0; arm--) {
            const NodeId is_it = make(Op::eq, Type::boolean, {index, real(type_of(index), arm)});
            operands[0] = make(Op::select, Type::i32, {is_it, integer(arm), operands[0]});
        }
        return make(Op::mux, node.type, operands);
    }

    // Floats have no limits but their infinities. Before Halide 18, both 16-bit ones ended where float16 does.
    NodeId saturate(Type type, NodeId value) {
        if (bits_of(type) != 16 || halide_ >= 18) {
            return cast(type, value);
        }
        const Type wide = bits_of(type_of(value)) > 16 && is_real(type_of(value)) ? type_of(value) : Type::f64;
        const double largest = precision_of(Type::f16).largest;
        const NodeId given = cast(wide, value);
        const NodeId is_beyond = make(Op::lt, Type::boolean, {real(wide, largest), make(Op::abs, wide, {given})});
        if (halide_ == 0) {
            return make(Op::select, type, {is_beyond, unknown(type, "saturating_cast"), cast(type, value)});
        }
        const NodeId is_negative = make(Op::lt, Type::boolean, {given, real(wide, 0)});
        const NodeId limit = make(Op::select, type, {is_negative, real(type, -largest), real(type, largest)});
        return make(Op::select, type, {is_beyond, limit, cast(type, value)});
    }

    std::optional<NodeId> lerp(Type type, NodeId zero, NodeId one, NodeId weight) {
        const Type weight_type = type_of(weight);
        if (is_real(type)) {
            const Type wide = bits_of(type) == 16 ? Type::f32 : type;
            weight = cast(wide, weight);
            if (!is_real(weight_type)) {
                weight = make(Op::div, wide, {weight, real(wide, static_cast<double>(highest_of(weight_type)))});
            }
            const NodeId rest = make(Op::sub, wide, {real(wide, 1), weight});
            return cast(type, make(Op::add, wide,
                                   {make(Op::mul, wide, {cast(wide, zero), rest}),
                                    make(Op::mul, wide, {cast(wide, one), weight})}));
        }
        if (!is_real(weight_type)) {
            return std::nullopt;
        }
        if (type == Type::boolean) {
            return make(Op::select, type, {make(Op::lt, type, {real(weight_type, 0.5), weight}), one, zero});
        }
        const Type fixed = type_with(Kind::unsigned_integer, size_of(type)).value_or(Type::u64);
        const Type wide = bits_of(type) >= 32 || weight_type == Type::f64 ? Type::f64 : Type::f32;
        const NodeId scale = real(wide, static_cast<double>(highest_of(fixed)));
        return make(Op::lerp, type, {zero, one, cast(fixed, make(Op::mul, wide, {scale, cast(wide, weight)}))});
    }

    Type type_of(NodeId id) const {
        return definition_.nodes[id].type;
    }

    NodeId make(Op op, Type type, std::vector<NodeId> operands) {
        Node &node = definition_.nodes.emplace_back();
        node.op = op;
        node.type = type;
        node.operands = std::move(operands);
        return static_cast<NodeId>(definition_.nodes.size() - 1);
    }

    NodeId cast(Type type, NodeId value) {
        return type_of(value) == type ? definition_.resolved(value) : make(Op::cast, type, {value});
    }

    NodeId real(Type type, double value) {
        const NodeId id = make(Op::constant, type, {});
        definition_.nodes[id].value = round_to_float(type, value);
        return id;
    }

    NodeId unknown(Type type, const char *name) {
        const NodeId id = make(Op::unknown, type, {});
        definition_.nodes[id].name = name;
        return id;
    }

    NodeId integer(int value) {
        const NodeId id = make(Op::constant, Type::i32, {});
        definition_.nodes[id].value = integer_scalar(Type::i32, value);
        return id;
    }

    Definition &definition_;
    uint32_t halide_;
};

} // namespace

NodeId append_expanded(Definition &definition, Node node, uint32_t halide) {
    node.same_as = Expander(definition, halide).expand(node);
    definition.nodes.push_back(std::move(node));
    return static_cast<NodeId>(definition.nodes.size() - 1);
}

} // namespace hldump::tool::ir
