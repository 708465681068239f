#include "interpreter/machine.h"

#include "interpreter/plan.h"

namespace hldump::tool::interpreter {

Machine::Machine(const Algorithm &algorithm, FuncId id, size_t definition_index, const std::vector<NodeId> &roots)
    : func(id), index(static_cast<uint32_t>(definition_index)), definition(algorithm.funcs[id].definitions[index]),
      roots_(roots) {
    constexpr size_t max_prologue = 128, max_registers = 4096;
    constexpr NodeId unused = 0, forever = UINT32_MAX;
    std::vector<NodeId> last_use(definition.nodes.size(), unused);
    for (const NodeId root : roots) {
        last_use[definition.resolved(root)] = forever;
    }
    const auto inputs_of = [](const Node &node) {
        return node.op == Op::unknown ? std::vector<NodeId>() : node.operands;
    };
    for (auto user = static_cast<NodeId>(last_use.size()); user-- > 0;) {
        for (const NodeId input :
             last_use[user] == unused ? std::vector<NodeId>() : inputs_of(definition.nodes[user])) {
            last_use[definition.resolved(input)] = std::max(last_use[definition.resolved(input)], user);
        }
    }

    std::vector<Register *> register_of(last_use.size()), spare;
    for (NodeId at = 0; at < last_use.size(); at++) {
        if (last_use[at] == unused) {
            continue;
        }
        const Node &node = definition.nodes[at];
        const bool is_fixed = !node.traits.varies && prologue.size() < max_prologue;
        if (is_fixed || spare.empty()) {
            if (registers_.size() == max_registers) {
                throw TooCostly(
                    fmt::format("{} has more than {} values alive at once", algorithm.funcs[id].name, max_registers));
            }
            spare.push_back(registers_.emplace_back(std::make_unique<Register>()).get());
        }
        register_of[at] = spare.back();
        spare.pop_back();
        last_use[at] = is_fixed ? forever : last_use[at];
        Step &step = (is_fixed ? prologue : body).emplace_back(Step{at, &node, {}, register_of[at]});
        for (const NodeId named : inputs_of(node)) {
            const NodeId input = definition.resolved(named);
            step.operands.push_back(register_of[input]);
            if (last_use[input] == at) {
                last_use[input] = forever;
                spare.push_back(register_of[input]);
            }
        }
    }
    for (const NodeId root : roots) {
        results.push_back(register_of[definition.resolved(root)]);
    }
}

const Register *Machine::result_for(NodeId id) const {
    const auto found = std::find(roots_.begin(), roots_.end(), id);
    return found == roots_.end() ? nullptr : results[found - roots_.begin()];
}

} // namespace hldump::tool::interpreter
