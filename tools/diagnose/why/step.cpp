#include "diagnose/why/step.h"

#include "diagnose/why/operands.h"
#include "ir/print.h"
#include "recording/recomputed.h"
#include "recording/source_lines.h"

namespace hldump::tool {
namespace {

using eval::Cause;
using ir::Definition;
using ir::Node;
using ir::NodeId;
using ir::Op;

std::string reading_text(const Reading &reading) {
    return reading.known() ? reading.scalar.text() : "?";
}

std::string working_text(const eval::Run &run, const Trace &trace, NodeId root) {
    Definition filled = run.func(trace.func).definitions[trace.definition];
    for (NodeId id = 0; id <= root; id++) {
        if (Node &node = filled.nodes[id]; node.op > Op::constant && node.op <= Op::input) {
            node.op = Op::var;
            node.name = reading_text(trace.values[id]);
        }
    }
    if (std::string whole = expression_text(run.algorithm, filled, root); whole.size() <= ir::usual_length) {
        return whole;
    }
    // The arms that were not taken are the first to go.
    const auto elided = static_cast<NodeId>(filled.nodes.size());
    filled.nodes.emplace_back().op = Op::var;
    filled.nodes.back().name = "...";
    for (NodeId id = 0; id <= root; id++) {
        const std::vector<NodeId> taken = taken_operands(filled.nodes[id], trace);
        for (NodeId &operand : filled.nodes[id].operands) {
            operand = std::find(taken.begin(), taken.end(), operand) == taken.end() ? elided : operand;
        }
    }
    return expression_text(run.algorithm, filled, root);
}

} // namespace

std::string definition_name(const ir::Func &func, size_t definition) {
    return definition == 0 ? func.name : state_name(func.name, definition + 1);
}

WhyValue describe_value(Probe &probe, Probe *twin, const Place &place) {
    WhyValue value;
    value.coord = place.coord;
    value.value = probe.value(place).known();
    value.value_b = twin != nullptr ? twin->value(place).known() : std::nullopt;
    if (!place.argument.empty()) {
        const Stage *input = probe.stage_of(place);
        value.stage = value.state = place.argument;
        value.provenance = (input != nullptr ? input->input_kind == "scalar" : place.coord.empty())
                               ? Provenance::parameter
                               : Provenance::input;
        return value;
    }
    const ir::FuncId id = place.element.func;
    value.stage = probe.run.func(id).stage_name(place.element.index);
    value.state = place.definitions == 0 ? value.stage : state_name(value.stage, place.definitions);
    value.label = unnamed_label(probe.run.algorithm, id);
    value.provenance = probe.recorded(place) ? Provenance::stored : Provenance::recomputed;
    if (place.tick != Place::last_tick) {
        value.iteration = probe.iteration_at(id, place.definitions - 1, place.tick);
    }
    return value;
}

std::vector<NodeId> describe_trace(Probe &probe, Probe *twin, const Trace &trace, size_t element, WhyStep &step) {
    const eval::Run &run = probe.run;
    const Definition &definition = run.func(trace.func).definitions[trace.definition];
    const NodeId root = trace.store->values[element];
    step.update = trace.definition == 0 ? std::nullopt : std::optional(trace.definition - 1);
    step.source = definition.source;
    step.source_line = source_text(run.algorithm, definition.source);
    step.definition = definition_text(run.algorithm, trace.func, trace.definition, 4 * ir::usual_length);
    step.working = working_text(run, trace, root);
    step.result = trace.values[root].known();
    std::vector<NodeId> roots = deciders_of(run, trace);
    roots.push_back(root);
    for (const ir::RVar &rvar : definition.rdom) {
        step.rvars.push_back({rvar.name, std::to_string(trace.variables[step.coord.size() + step.rvars.size()])});
        roots.insert(roots.end(), {rvar.min, rvar.extent});
    }
    const std::vector<bool> is_behind = nodes_behind(run, trace, roots, false);
    const std::vector<bool> is_used = nodes_behind(run, trace, roots, true);
    std::vector<NodeId> reads;
    for (NodeId id = 0; id < definition.nodes.size(); id++) {
        const Node &node = definition.nodes[id];
        const auto is_known = [&](NodeId index) { return trace.values[index].known().has_value(); };
        if (is_behind[id] && is_read(node) && std::all_of(node.operands.begin(), node.operands.end(), is_known)) {
            step.reads.push_back(
                {describe_value(probe, twin, looked_through(run, probe.place_of(trace, id))), is_used[id]});
            reads.push_back(id);
        }
    }
    return reads;
}

WhyReduction describe_reduction(Probe &probe, const Place &place, size_t index) {
    constexpr size_t max_writes_listed = 1000;
    const ir::Func &func = probe.run.func(place.element.func);
    const Definition &definition = func.definitions[index];
    const History &history = probe.history(place.element.func, index, place.coord);
    const auto iteration = [&](Place::Tick tick) { return probe.iteration_at(place.element.func, index, tick); };
    WhyReduction reduction;
    for (const ir::RVar &rvar : definition.rdom) {
        reduction.rvars.push_back(rvar.name);
    }
    for (const ir::Store &store : definition.stores) {
        reduction.is_scatter |= std::any_of(store.at.begin(), store.at.end(), [&](NodeId at) {
            const Node &node = definition.nodes[at];
            return node.traits.varies && !(node.op == Op::var && node.number < func.rank());
        });
    }
    for (size_t i = 0; i < history.writes.size(); i++) {
        reduction.count += history.writes[i].lands;
        if (reduction.is_scatter && history.writes[i].lands && reduction.count <= max_writes_listed) {
            reduction.writes.push_back({iteration(history.writes[i].tick),
                                        history.values[i * func.types.size() + place.element.index].known()});
        }
    }
    for (const auto &[size, term] : history.largest_terms) {
        reduction.largest.push_back({iteration(term.first), term.second});
    }
    return reduction;
}

WhyOrigin describe_event(Probe &probe, const Trace &trace, NodeId id) {
    constexpr size_t operand_length = 60;
    const ir::Algorithm &algorithm = probe.run.algorithm;
    const ir::Func &func = algorithm.funcs[trace.func];
    const Definition &definition = func.definitions[trace.definition];
    const Node &node = definition.nodes[id];
    WhyOrigin origin;
    origin.expression = expression_text(algorithm, definition, id);
    std::set<NodeId> listed;
    for (const NodeId operand : node.operands) {
        if (definition.nodes[operand].op != Op::constant && listed.insert(operand).second) {
            origin.operands.push_back(
                {expression_text(algorithm, definition, operand, operand_length), reading_text(trace.values[operand])});
        }
    }
    const auto say = [&](const char *kind, const std::string &what) {
        origin.kind = kind;
        origin.text = fmt::format("In {}, {} {}", definition_name(func, trace.definition), origin.expression, what);
        return origin;
    };
    switch (const Cause cause = trace.causes.at(id)) {
    case Cause::nan:
    case Cause::inf:
        return say(cause == Cause::nan ? "nan" : "inf", "gives " + trace.values[id].scalar.text());
    case Cause::overflow:
        return say("overflow", fmt::format("overflows {}", name_of(node.type)));
    case Cause::wrap:
        return say("wrap",
                   fmt::format("does not fit {}, and wraps to {}", name_of(node.type), trace.values[id].scalar.text()));
    case Cause::out_of_range:
        return say("out_of_range", is_read(node) ? "reads outside what was computed or given" : "breaks its promise");
    default:
        origin.kind = "unknown";
        origin.text = "The trail ends, because " +
                      eval::reason_text(algorithm, {trace.func, static_cast<uint32_t>(trace.definition), id, cause});
        return origin;
    }
}

} // namespace hldump::tool
