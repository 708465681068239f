#include "ir/algorithm.h"

#include <algorithm>

#include "core/text.h"

namespace hldump::tool::ir {

std::vector<bool> Definition::ancestors_of(NodeId root) const {
    std::vector<bool> used(nodes.size());
    used[root] = true;
    for (NodeId id = root + 1; id-- > 0;) {
        const Node &node = nodes[id];
        for (const NodeId operand : node.same_as ? std::vector{*node.same_as} : node.operands) {
            used[operand] = used[operand] || used[id];
        }
    }
    return used;
}

bool Definition::scales_by_constant(const Node &node) const {
    const auto is_constant = [&](size_t i) { return nodes[node.operands[i]].op == Op::constant; };
    return (node.op == Op::mul && (is_constant(0) || is_constant(1))) || (node.op == Op::div && is_constant(1));
}

bool Definition::is_jump(const Node &node) const {
    if (node.operands.empty() || !is_float(nodes[node.operands[0]].type)) {
        return false;
    }
    const Kernel kernel = kernel_of((node.same_as ? nodes[*node.same_as] : node).op);
    const bool is_cast = node.op == Op::cast || node.op == Op::saturating_cast;
    return kernel == Kernel::comparison || kernel == Kernel::whole ||
           (is_cast && (!is_float(node.type) || size_of(node.type) < size_of(nodes[node.operands[0]].type)));
}

bool Func::is_rewritten() const {
    return std::any_of(definitions.begin(), definitions.end(),
                       [](const Definition &definition) { return definition.written != nullptr; });
}

bool Func::is_free(size_t dimension) const {
    return std::all_of(definitions.begin(), definitions.end(),
                       [&](const Definition &definition) { return definition.pure[dimension]; });
}

std::string Func::stage_name(size_t element) const {
    return types.size() == 1 ? name : name + '.' + std::to_string(element);
}

std::optional<Element> Algorithm::find_stage(std::string_view name) const {
    for (FuncId id = 0; id < funcs.size(); id++) {
        for (size_t element = 0; starts_with(name, funcs[id].name) && element < funcs[id].types.size(); element++) {
            if (funcs[id].stage_name(element) == name) {
                return Element{id, element};
            }
        }
    }
    return std::nullopt;
}

} // namespace hldump::tool::ir
