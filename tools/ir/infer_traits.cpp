#include "ir/infer_traits.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "ir/types.h"

namespace hldump::tool::ir {
namespace {

// The traits that a float takes from its operands.
void infer_real_traits(const Definition &definition, Node &node) {
    const auto operand = [&](size_t i) -> const Traits & { return definition.nodes[node.operands[i]].traits; };
    Traits &traits = node.traits;
    const auto inherit_from = [&](size_t first) {
        for (size_t i = first; i < node.operands.size(); i++) {
            traits.computed |= operand(i).computed;
            traits.shifted |= operand(i).shifted;
        }
    };
    switch (node.op) {
    case Op::constant:
        traits.factor = std::isnormal(node.value.to_double()) ? node.value.to_double() : 1;
        traits.offset = std::isfinite(node.value.to_double()) ? node.value.to_double() : 0;
        break;
    case Op::add:
    case Op::sub:
        inherit_from(0);
        traits.computed = true;
        traits.shifted |= operand(0).foldable || operand(1).foldable;
        traits.offset = operand(0).offset + (node.op == Op::add ? operand(1).offset : -operand(1).offset);
        traits.factor = operand(0).varies == operand(1).varies ? 1 : operand(operand(0).varies ? 0 : 1).factor;
        break;
    case Op::mul:
    case Op::div: {
        const Traits &a = operand(0), &b = operand(1);
        traits.computed = true;
        traits.shifted = (a.shifted && b.foldable) || (b.shifted && a.foldable);
        traits.factor = node.op == Op::mul ? a.factor * b.factor : a.factor / b.factor;
        if (definition.scales_by_constant(node) && b.offset != 0) {
            traits.offset = node.op == Op::mul ? a.offset * b.offset : a.offset / b.offset;
        }
        break;
    }
    case Op::min:
    case Op::max:
    case Op::abs:
    case Op::promise:
        inherit_from(0);
        break;
    case Op::select:
    case Op::mux:
        inherit_from(1);
        break;
    default:
        break;
    }
}

void infer_node_traits(const Algorithm &algorithm, FuncId id, const Definition &definition, Node &node) {
    Traits &traits = node.traits;
    if (node.same_as) {
        traits = definition.nodes[*node.same_as].traits;
        return;
    }
    const bool is_read = node.op == Op::read || node.op == Op::input;
    traits.foldable = !is_read;
    const auto is_ieee = [&](NodeId operand) { return definition.nodes[operand].traits.is_ieee; };
    const bool is_given = node.op == Op::cast ? !is_real(definition.nodes[node.operands[0]].type)
                                              : is_read || node.op == Op::constant || node.op == Op::param;
    traits.is_ieee = is_given || (node.strict && std::all_of(node.operands.begin(), node.operands.end(), is_ieee));
    if (node.op == Op::read && algorithm.funcs[node.func].inlined && node.func != id) {
        const Definition &inlined = algorithm.funcs[node.func].definitions[0];
        traits = inlined.nodes[inlined.stores[0].values[node.number]].traits;
    }
    traits.varies = is_read || node.op == Op::var;
    constexpr uint64_t multiplier_of_random = 1'040'796'640;
    traits.is_random = node.op == Op::constant && node.type == Type::u32 && node.value.bits == multiplier_of_random;
    traits.fusion = Traits::Fusion::never;
    traits.reads_self = node.op == Op::read && node.func == id;
    for (const NodeId operand : node.operands) {
        const Traits &known = definition.nodes[operand].traits;
        traits.varies |= known.varies;
        traits.reads_self |= known.reads_self;
        traits.foldable &= known.foldable;
        traits.floored |= known.floored;
        traits.is_random |= known.is_random && node.type == Type::u32 && !is_read;
    }
    traits.floored = traits.foldable && (traits.floored || (definition.is_jump(node) && node.type != Type::boolean));
    if (is_real(node.type)) {
        infer_real_traits(definition, node);
    }
}

void find_fusions(Definition &definition) {
    using Fusion = Traits::Fusion;
    std::vector<uint32_t> uses(definition.nodes.size());
    for (const Node &node : definition.nodes) {
        for (size_t i = 0; !node.same_as && i < node.operands.size(); i++) {
            uses[definition.resolved(node.operands[i])]++;
        }
    }
    for (const Node &node : definition.nodes) {
        const bool is_sum = node.op == Op::add || node.op == Op::sub;
        if (!is_real(node.type) || !(is_sum || definition.scales_by_constant(node))) {
            continue;
        }
        const auto fusable = [&](size_t i) {
            const NodeId id = definition.resolved(node.operands[i]);
            Node &operand = definition.nodes[id];
            const bool is_product = (is_sum && operand.op == Op::mul) || definition.scales_by_constant(operand);
            return is_product && operand.traits.varies && uses[id] == 1 ? &operand.traits : nullptr;
        };
        Traits *left = fusable(0), *right = fusable(1);
        if (left != nullptr) {
            left->fusion = right != nullptr ? Fusion::if_left_wins : Fusion::always;
        }
        if (right != nullptr) {
            right->fusion = left != nullptr ? Fusion::if_right_wins : Fusion::always;
        }
    }
}

void find_pure_dimensions(const Func &func, FuncId id, Definition &definition) {
    definition.pure.assign(func.rank(), true);
    const auto meet = [&](const std::vector<NodeId> &coordinate) {
        for (size_t d = 0; d < func.rank(); d++) {
            const Node &index = definition.nodes[coordinate[d]];
            definition.pure[d] = definition.pure[d] && index.op == Op::var && index.number == d;
        }
    };
    for (const Store &store : definition.stores) {
        meet(store.at);
    }
    for (const Node &node : definition.nodes) {
        if (node.op == Op::read && node.func == id) {
            meet(node.operands);
            definition.reads_self = true;
            definition.in_place &= definition.stores.size() == 1 && node.operands == definition.stores[0].at;
        }
    }
    for (const Node &node : definition.nodes) {
        if (node.op == Op::var && node.number < func.rank() && !definition.pure[node.number]) {
            fail("the pure variable {} is not in its own place throughout", node.name);
        }
    }
}

void require_fixed_bounds(const Definition &definition) {
    std::vector<bool> moves;
    moves.reserve(definition.nodes.size());
    for (const Node &node : definition.nodes) {
        moves.push_back(node.op == Op::var || node.op == Op::read ||
                        std::any_of(node.operands.begin(), node.operands.end(), [&](NodeId id) { return moves[id]; }));
    }
    for (const RVar &rvar : definition.rdom) {
        if (moves[rvar.min] || moves[rvar.extent]) {
            fail("the bounds of {} depend on a variable or a Func", rvar.name);
        }
    }
}

std::string input_passed_on(const Algorithm &algorithm, const Func &func) {
    if (!func.inlined || func.types.size() != 1) {
        return "";
    }
    const Store &store = func.definitions[0].stores[0];
    const Node &value = func.definitions[0].nodes[store.values[0]];
    const std::string input = value.op == Op::input  ? value.name
                              : value.op == Op::read ? algorithm.funcs[value.func].stands_for
                                                     : "";
    const bool is_added = starts_with(func.name, input + "_im") || starts_with(func.name, "lambda_");
    return is_added && value.operands == store.at ? input : "";
}

template<typename T>
void sort_uniquely(std::vector<T> &items) {
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

} // namespace

void infer_traits(Algorithm &algorithm, FuncId id) {
    Func &func = algorithm.funcs[id];
    func.inlined &= func.is_pure();
    for (Definition &definition : func.definitions) {
        for (Node &node : definition.nodes) {
            infer_node_traits(algorithm, id, definition, node);
            if (node.op == Op::read && node.func != id) {
                func.producers.push_back(node.func);
            } else if (node.op == Op::input) {
                func.inputs.push_back(node.name);
            }
        }
        find_fusions(definition);
        find_pure_dimensions(func, id, definition);
        require_fixed_bounds(definition);
    }
    if (!func.definitions.empty()) {
        const Definition &first = func.definitions[0];
        if (first.reads_self || !first.rdom.empty() || first.where || first.stores.size() != 1 ||
            std::count(first.pure.begin(), first.pure.end(), false) != 0) {
            fail("its first definition is not pure");
        }
    }
    func.stands_for = input_passed_on(algorithm, func);
    sort_uniquely(func.producers);
    sort_uniquely(func.inputs);
    for (const FuncId producer : func.producers) {
        algorithm.funcs[producer].consumers.push_back(id);
    }
}

} // namespace hldump::tool::ir
