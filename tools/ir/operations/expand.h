// Spells operations in terms of simpler ones, so that fewer need a kernel.
//
//     widening_mul(a, b)   is the same as   uint16(a) * uint16(b)
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool::ir {

// Appends the node, after any that it expands to, and returns its position. Its types must suit it.
// `halide` is the major version that compiled it, or 0 where that is not known.
NodeId append_expanded(Definition &definition, Node node, uint32_t halide);

// Appends the nodes that spell one.
class Speller {
public:
    Speller(Definition &definition, const Node &node, uint32_t halide_version)
        : type(node.type), operands(node.operands), halide(halide_version), definition_(definition) {
    }

    const Type type;
    const std::vector<NodeId> &operands;
    const uint32_t halide;

    NodeId operator[](size_t operand) const {
        return operands[operand];
    }
    Type type_of(NodeId id) const {
        return definition_.nodes[id].type;
    }
    NodeId make(Op op, Type result, std::vector<NodeId> from);
    NodeId make(Op op, std::vector<NodeId> from) {
        return make(op, type, std::move(from));
    }
    NodeId cast(Type to, NodeId value);
    NodeId constant(Type of, double value);
    NodeId unknown(const char *name);

private:
    Definition &definition_;
};

// The longer spellings of operations.cpp.
std::optional<NodeId> spell_lerp_of_integers(Speller &s);
std::optional<NodeId> spell_lerp_of_reals(Speller &s);
std::optional<NodeId> spell_mux_by_real(Speller &s);
std::optional<NodeId> spell_saturation_to_real(Speller &s);

} // namespace hldump::tool::ir
