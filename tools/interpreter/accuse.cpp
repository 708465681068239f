#include "interpreter/accuse.h"

#include "interpreter/describe.h"

namespace hldump::tool::interpreter {
namespace {

// The nodes that `root` depends on, itself included.
std::vector<bool> ancestors_of(const Definition &definition, NodeId root) {
    std::vector<bool> used(definition.nodes.size());
    used[root] = true;
    for (NodeId id = root + 1; id-- > 0;) {
        const Node &node = definition.nodes[id];
        for (const NodeId operand : node.same_as ? std::vector{*node.same_as} : node.operands) {
            used[operand] = used[operand] || used[id];
        }
    }
    return used;
}

size_t element_using(const Definition &definition, NodeId node, size_t preferred) {
    const std::vector<NodeId> &values = definition.stores[0].values;
    const auto uses = [&](NodeId value) -> bool { return ancestors_of(definition, value)[node]; };
    if (preferred < values.size() && uses(values[preferred])) {
        return preferred;
    }
    const auto found = std::find_if(values.begin(), values.end(), uses);
    return found == values.end() ? 0 : found - values.begin();
}

// Where records disagree, the one furthest from what was expected.
Scalar stored_value(const Run &run, Element stage, const Coord &coord, double expected) {
    const auto pieces = run.pieces(*run.recorded(stage.func, stage.index));
    const Piece &piece =
        *std::find_if(pieces->begin(), pieces->end(), [&](const Piece &p) { return p.values.has(coord); });
    if (!piece.least || !piece.greatest) {
        return piece.values.array.at(coord);
    }
    const Scalar least = piece.least->at(coord), greatest = piece.greatest->at(coord);
    return std::abs(least.to_double() - expected) > std::abs(greatest.to_double() - expected) ? least : greatest;
}

// "in(3, 4)" and its value, for the first few reads that a pure definition makes at `coord`.
std::vector<NamedValue> reads_at(Evaluator &evaluator, Element stage, const Coord &coord) {
    constexpr size_t max_reads = 12;
    const Definition &definition = evaluator.run.func(stage.func).definitions[0];
    const std::vector<bool> used = ancestors_of(definition, definition.stores[0].values[stage.index]);
    std::vector<NamedValue> reads;
    for (NodeId id = 0; id < used.size() && reads.size() < max_reads; id++) {
        const Node &node = definition.nodes[id];
        if (!used[id] || (node.op != Op::read && node.op != Op::input && node.op != Op::param)) {
            continue;
        }
        std::vector<NodeId> wanted = node.operands;
        wanted.push_back(id);
        const std::vector<Cell> cells = evaluator.evaluate(stage.func, 0, wanted, coord);
        Coord place;
        for (size_t d = 0; d + 1 < cells.size(); d++) {
            place.push_back(cells[d].value.integer);
        }
        const std::string name =
            node.op == Op::read ? evaluator.run.func(node.func).stage_name(node.number) : node.name;
        reads.push_back({name + (node.op == Op::param ? "" : coord_text(place)),
                         is_meaningless(cells.back().mark) ? "unknown" : cell_text(node.type, cells.back())});
    }
    return reads;
}

// A capture has no addresses, but a call in place gives an input and an output one layout.
std::optional<std::string> output_like(const Run &run, const std::string &input) {
    const auto &buffers = run.recording.buffers;
    const auto own = buffers.find(input);
    const auto source = run.recording.arguments.find(input);
    for (const Func &func : run.algorithm.funcs) {
        const auto other = func.output ? buffers.find(func.stage_name(0)) : buffers.end();
        if (own != buffers.end() && other != buffers.end() && source != run.recording.arguments.end() &&
            source->second.type == func.types[0] && own->second.strides == other->second.strides) {
            return func.name;
        }
    }
    return std::nullopt;
}

std::vector<std::string> likely_causes(const Run &run, FuncId id) {
    std::vector<std::string> races, slides, aliases;
    for (const FuncId source : run.sources_of(id)) {
        const Func &func = run.func(source);
        if (func.may_slide) {
            slides.push_back(fmt::format("a sliding window: {} is scheduled with {}", func.name, func.schedule));
        }
        if (source != id && run.stored(source, 0) != nullptr) {
            continue;
        }
        for (size_t index = 1; index < func.definitions.size(); index++) {
            if (const Definition &update = func.definitions[index]; update.races) {
                races.push_back(
                    fmt::format("a race: {}.update({}) is scheduled with {}", func.name, index - 1, update.schedule));
            }
        }
        for (const std::string &input : func.inputs) {
            if (const std::optional<std::string> output = output_like(run, input)) {
                aliases.push_back(fmt::format("the output {} may share its memory with the input {}", *output, input));
            }
        }
    }
    races.insert(races.end(), slides.begin(), slides.end());
    races.insert(races.end(), aliases.begin(), std::unique(aliases.begin(), aliases.end()));
    return races;
}

// Only the last state is stored, so an update that may race is the best guess, and else the last.
size_t suspected_definition(const Func &func) {
    const auto racing = std::find_if(func.definitions.rbegin(), func.definitions.rend(),
                                     [](const Definition &definition) { return definition.races; });
    return func.definitions.rend() - (racing != func.definitions.rend() ? racing : func.definitions.rbegin()) - 1;
}

void describe_event(const Run &run, const Site &site, const Scene *scene, Culprit &culprit) {
    constexpr size_t operand_length = 60;
    const Func &func = run.func(site.func);
    const Definition &definition = func.definitions[site.definition];
    const bool is_own = site.func == culprit.element.func;
    culprit.element = {site.func, element_using(definition, site.node, is_own ? culprit.element.index : 0)};
    culprit.node = site.node;
    culprit.expression = expression_text(run.algorithm, definition, site.node);
    if (scene != nullptr && scene->coord.size() == func.rank()) {
        culprit.coord = scene->coord;
    }
    if (scene == nullptr) {
        return;
    }
    culprit.iteration = scene->iteration;
    if (site.cause == Cause::non_finite_operand || site.cause == Cause::infinite_argument) {
        culprit.argument = definition.nodes[site.node].name;
        for (const Cell &index : scene->operands) {
            culprit.argument_coord.push_back(index.value.integer);
        }
    }
    for (size_t i = 0; i < scene->operands.size(); i++) {
        if (const NodeId operand = definition.nodes[site.node].operands[i];
            definition.nodes[operand].op != Op::constant) {
            culprit.operands.push_back({expression_text(run.algorithm, definition, operand, operand_length),
                                        cell_text(definition.nodes[operand].type, scene->operands[i])});
        }
    }
}

} // namespace

Culprit accuse(const Run &run, Element stage, const Blame &blame, const Reach &reach) {
    const Func &func = run.func(stage.func);
    const Type type = func.types[stage.index];
    Culprit culprit;
    culprit.fault = blame.fault;
    culprit.element = stage;
    culprit.coord = culprit.stored_coord = reach.first;
    culprit.count = reach.count;

    Evaluator evaluator(run);
    evaluator.restart(blame.fault == Fault::wrap ? Mode::unwrapped : Mode::bounded, blame.site);
    evaluator.fills_gaps = true;
    Cell expected;
    evaluator.compute(stage.func, moved_to(box_with_extents(Coord(func.rank(), 1)), reach.first),
                      func.definitions.size(), [&](const Row &row) { expected = row.values[stage.index]->cell(0); });
    culprit.stored =
        stored_value(run, stage, reach.first,
                     is_real(type) ? expected.value.real : static_cast<double>(integer_range(type, expected).low));
    culprit.expected = is_meaningless(expected.mark) ? "" : cell_text(type, expected);

    const Site *origin = expected.mark != 0 ? &evaluator.events.site_of(expected.mark) : nullptr;
    const bool is_unwritten = origin != nullptr && origin->cause == Cause::undef && origin->func == stage.func;
    if (is_unwritten) {
        culprit.expected = "undef";
    }
    const size_t definition = blame.site     ? blame.site->definition
                              : is_unwritten ? origin->definition
                                             : suspected_definition(func);
    culprit.update = definition == 0 ? std::nullopt : std::optional(definition - 1);
    if (blame.site) {
        describe_event(run, *blame.site, expected.mark != 0 ? evaluator.events.scene_of(expected.mark) : nullptr,
                       culprit);
        return culprit;
    }
    const Definition &own = func.definitions[definition];
    culprit.expression = func.types.size() == 1
                             ? definition_text(run.algorithm, stage.func, definition)
                             : expression_text(run.algorithm, own, own.stores[0].values[stage.index]);
    if (func.is_pure()) {
        evaluator.restart(Mode::nominal);
        culprit.operands = reads_at(evaluator, stage, reach.first);
    }
    if (blame.fault == Fault::mismatch) {
        culprit.likely_causes = likely_causes(run, stage.func);
    }
    return culprit;
}

} // namespace hldump::tool::interpreter
