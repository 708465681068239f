#include "ir/folding.h"

#include <algorithm>
#include <set>

namespace hldump::tool::ir {
namespace {

// What may be a constant in a Func, by what is known where it is inlined.
struct Known {
    std::set<size_t> dimensions;
    bool arguments = false;
};

void find_folds_in(const Algorithm &algorithm, FuncId id, Definition &definition, std::vector<Known> &known) {
    const bool knows_arguments = known[id].arguments || definition.specialized;
    std::vector<bool> is_constant;
    is_constant.reserve(definition.nodes.size());
    for (Node &node : definition.nodes) {
        const auto is_known = [&](NodeId operand) -> bool { return is_constant[operand]; };
        const bool is_logic = node.type == Type::boolean && (node.op == Op::logical_and || node.op == Op::logical_or ||
                                                             node.op == Op::bitwise_and || node.op == Op::bitwise_or);
        const bool is_inlined = node.op == Op::read && algorithm.funcs[node.func].inlined;
        node.may_fold = node.op == Op::mux
                            ? is_known(node.operands[0])
                            : is_logic && std::any_of(node.operands.begin(), node.operands.end(), is_known);
        for (size_t d = 0; is_inlined && d < node.operands.size(); d++) {
            if (is_known(node.operands[d])) {
                known[node.func].dimensions.insert(d);
            }
        }
        if (is_inlined) {
            known[node.func].arguments |= knows_arguments;
        }
        if (node.op == Op::var) {
            is_constant.push_back(known[id].dimensions.count(node.number) != 0);
        } else if (node.op >= Op::param && node.op <= Op::stride_of) {
            is_constant.push_back(knows_arguments);
        } else if (node.op >= Op::read && node.op <= Op::undef && !is_inlined) {
            is_constant.push_back(false);
        } else {
            is_constant.push_back(std::all_of(node.operands.begin(), node.operands.end(), is_known));
        }
    }
}

} // namespace

void find_folds(Algorithm &algorithm) {
    std::vector<Known> known(algorithm.funcs.size());
    for (auto id = static_cast<FuncId>(known.size()); id-- > 0;) {
        for (Definition &definition : algorithm.funcs[id].definitions) {
            find_folds_in(algorithm, id, definition, known);
        }
    }
}

} // namespace hldump::tool::ir
