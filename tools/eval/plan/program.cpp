#include "eval/plan/program.h"

#include "eval/plan/plan.h"

namespace hldump::tool::eval {
namespace {

constexpr NodeId forever = UINT32_MAX;

std::vector<NodeId> inputs_of(const Definition &definition, NodeId id) {
    std::vector<NodeId> inputs;
    for (size_t i = 0; definition.nodes[id].op != Op::unknown && i < definition.nodes[id].operands.size(); i++) {
        inputs.push_back(definition.resolved(definition.nodes[id].operands[i]));
    }
    return inputs;
}

// The nodes that the roots need, in an order to run them. Each group is one node, or a sum's additions.
std::vector<std::vector<NodeId>> groups_for(const Definition &definition, const std::vector<NodeId> &roots) {
    std::vector<uint32_t> uses(definition.nodes.size());
    for (const NodeId root : roots) {
        uses[definition.resolved(root)]++;
    }
    for (auto id = static_cast<NodeId>(uses.size()); id-- > 0;) {
        for (const NodeId input : uses[id] != 0 ? inputs_of(definition, id) : std::vector<NodeId>()) {
            uses[input]++;
        }
    }
    const auto is_addition = [&](NodeId id) {
        const Node &node = definition.nodes[id];
        return (node.op == Op::add || node.op == Op::sub) && is_real(node.type) && node.traits.varies && !node.strict;
    };
    std::vector<std::vector<NodeId>> groups(uses.size());
    for (NodeId id = 0; id < uses.size(); id++) {
        if (uses[id] == 0) {
            continue;
        }
        if (const NodeId left = is_addition(id) ? inputs_of(definition, id)[0] : id;
            left != id && is_addition(left) && uses[left] == 1 && groups[left].size() < max_additions) {
            groups[id].swap(groups[left]);
        }
        groups[id].push_back(id);
    }
    groups.erase(std::remove(groups.begin(), groups.end(), std::vector<NodeId>()), groups.end());
    return groups;
}

} // namespace

Program::Program(const Algorithm &algorithm, FuncId id, size_t definition_index, const std::vector<NodeId> &roots)
    : func(id), index(static_cast<uint32_t>(definition_index)), definition(algorithm.funcs[id].definitions[index]),
      roots_(roots) {
    constexpr size_t max_prologue = 128, max_registers = 4096;
    const std::vector<std::vector<NodeId>> groups = groups_for(definition, roots);
    std::vector<NodeId> last_use(definition.nodes.size()); // by the last node of a group
    for (const std::vector<NodeId> &group : groups) {
        for (const NodeId at : group) {
            for (const NodeId input : inputs_of(definition, at)) {
                last_use[input] = group.back();
            }
        }
    }
    for (const NodeId root : roots) {
        last_use[definition.resolved(root)] = forever;
    }

    std::vector<Register *> register_of(last_use.size()), spare;
    for (const std::vector<NodeId> &group : groups) {
        std::vector<Register *> dead;
        for (const NodeId at : group) {
            const Node &node = definition.nodes[at];
            const bool is_fixed = !node.traits.varies && prologue.size() < max_prologue;
            if (is_fixed || spare.empty()) {
                if (registers_.size() == max_registers) {
                    throw TooCostly(fmt::format("{} has more than {} values alive at once", algorithm.funcs[id].name,
                                                max_registers));
                }
                spare.push_back(registers_.emplace_back(std::make_unique<Register>()).get());
            }
            register_of[at] = spare.back();
            spare.pop_back();
            last_use[at] = is_fixed ? forever : last_use[at];
            Step &step = (is_fixed ? prologue : body).emplace_back(Step{at, &node, {}, register_of[at]});
            step.additions = at == group.front() ? group.size() : 0;
            for (const NodeId input : inputs_of(definition, at)) {
                step.operands.push_back(register_of[input]);
                if (last_use[input] == group.back()) {
                    last_use[input] = forever;
                    dead.push_back(register_of[input]);
                }
            }
        }
        spare.insert(spare.end(), dead.begin(), dead.end());
    }
    for (const NodeId root : roots) {
        results.push_back(register_of[definition.resolved(root)]);
    }
}

const Register *Program::result_for(NodeId id) const {
    const auto found = std::find(roots_.begin(), roots_.end(), id);
    return found == roots_.end() ? nullptr : results[found - roots_.begin()];
}

} // namespace hldump::tool::eval
