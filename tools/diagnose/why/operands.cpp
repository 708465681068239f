#include "diagnose/why/operands.h"

#include <cmath>

namespace hldump::tool {
namespace {

using ir::Definition;
using ir::Node;
using ir::NodeId;
using ir::Op;

} // namespace

std::vector<NodeId> taken_operands(const Node &node, const Trace &trace) {
    if ((node.op != Op::select && node.op != Op::mux) || !trace.values[node.operands[0]].known()) {
        return node.operands;
    }
    const Scalar given = trace.values[node.operands[0]].scalar;
    const double number = given.to_double();
    const bool is_whole = number == std::floor(number) && std::abs(number) <= INT32_MAX;
    const Int128 index = is_whole ? static_cast<Int128>(number) : -1;
    const size_t last = node.operands.size() - 1;
    const size_t arm = node.op == Op::select                             ? (index != 0 ? 1 : 2)
                       : index < 0 || index >= static_cast<Int128>(last) ? last
                                                                         : static_cast<size_t>(index) + 1;
    return {node.operands[arm], node.operands[0]};
}

bool is_read(const Node &node) {
    return node.op == Op::read || node.op == Op::input || node.op == Op::param;
}

std::vector<NodeId> deciders_of(const eval::Run &run, const Trace &trace) {
    std::vector<NodeId> nodes = trace.store->at;
    if (const std::optional<NodeId> where = run.func(trace.func).definitions[trace.definition].where) {
        nodes.push_back(*where);
    }
    return nodes;
}

std::vector<bool> nodes_behind(const eval::Run &run, const Trace &trace, const std::vector<NodeId> &roots,
                               bool only_taken) {
    const std::vector<Node> &nodes = run.func(trace.func).definitions[trace.definition].nodes;
    std::vector<bool> is_behind(nodes.size());
    for (const NodeId root : roots) {
        is_behind[root] = true;
    }
    for (size_t id = nodes.size(); id-- > 0;) {
        if (is_behind[id]) {
            for (const NodeId operand : only_taken ? taken_operands(nodes[id], trace) : nodes[id].operands) {
                is_behind[operand] = true;
            }
        }
    }
    return is_behind;
}

std::vector<bool> find_funcs_of_inputs(const ir::Algorithm &algorithm) {
    std::vector<bool> of_inputs;
    of_inputs.reserve(algorithm.funcs.size());
    for (const ir::Func &func : algorithm.funcs) {
        of_inputs.push_back(!func.inputs.empty() || std::any_of(func.producers.begin(), func.producers.end(),
                                                                [&](size_t id) -> bool { return of_inputs[id]; }));
    }
    return of_inputs;
}

std::optional<NodeId> weightiest_read(const eval::Run &run, const Trace &trace, NodeId root,
                                      const std::vector<bool> &of_inputs) {
    const Definition &definition = run.func(trace.func).definitions[trace.definition];
    // A reduction's running value says less than the term that is added to it.
    enum Weight { none, running, setting, table, image };
    const auto own_weight = [&](const Node &node) {
        if (node.op != Op::read) {
            return node.op == Op::input ? image : node.op == Op::param ? setting : none;
        }
        const bool is_running = node.func == trace.func && definition.in_place && !definition.rdom.empty();
        return is_running ? running : of_inputs[node.func] ? image : table;
    };
    const std::vector<bool> is_behind = nodes_behind(run, trace, {root}, true);
    std::vector<Weight> weights(root + 1, none);
    for (NodeId id = 0; id <= root; id++) {
        if (is_behind[id]) {
            weights[id] = own_weight(definition.nodes[id]);
            for (const NodeId operand : taken_operands(definition.nodes[id], trace)) {
                weights[id] = std::max(weights[id], weights[operand]);
            }
        }
    }
    for (NodeId id = root; weights[id] != none;) {
        const Node &node = definition.nodes[id];
        if (own_weight(node) == weights[id]) {
            return id;
        }
        const auto rank = [&](NodeId operand) {
            const bool is_sum = node.op == Op::add || node.op == Op::sub;
            const double share = is_sum ? std::abs(trace.values[operand].scalar.to_double())
                                 : node.op == Op::min || node.op == Op::max
                                     ? -distance(trace.values[operand], trace.values[id])
                                     : 0;
            return std::pair(weights[operand], share);
        };
        const std::vector<NodeId> operands = taken_operands(node, trace);
        id = *std::max_element(operands.begin(), operands.end(), [&](NodeId a, NodeId b) { return rank(a) < rank(b); });
    }
    return std::nullopt;
}

} // namespace hldump::tool
