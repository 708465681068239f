#include "diagnose/why/probe.h"

#include "eval/kernels/flushing.h"
#include "ir/print.h"
#include "reader/stitch.h"

namespace hldump::tool {

using eval::Cause;
using eval::Cell;
using eval::Gravity;
using eval::Mark;
using ir::Definition;
using ir::FuncId;
using ir::Node;
using ir::NodeId;
using ir::Op;

namespace {

// Within a trace, a mark's event is its node. The earliest then outranks the rest.
constexpr Mark node_mask = (1U << eval::event_bits) - 1;

Mark mark_of_node(NodeId id, Gravity gravity) {
    return with_gravity(node_mask - id, gravity);
}

NodeId node_of_mark(Mark mark) {
    return node_mask - (mark & node_mask);
}

bool is_fault(Cause cause) {
    return cause == Cause::nan || cause == Cause::inf || cause == Cause::overflow || cause == Cause::out_of_range ||
           cause == Cause::non_finite_operand || cause == Cause::infinite_argument;
}

Scalar scalar_in(Type type, const Cell &cell) {
    return is_float(type) ? round_to_float(type, cell.value.real) : ir::integer_scalar(type, cell.value.integer);
}

Reading as_recorded(Scalar value) {
    return {value, std::isfinite(value.to_double()) ? Reading::State::sound : Reading::State::troubled};
}

std::vector<bool> find_deep_funcs(const eval::Run &run) {
    constexpr double max_cost = 3e6;
    constexpr int max_depth = 48;
    std::vector<double> costs;
    std::vector<int> depths;
    std::vector<bool> is_deep;
    for (FuncId id = 0; id < run.algorithm.funcs.size(); id++) {
        double cost = 0;
        int depth = 0;
        for (size_t index = 0; index < run.func(id).definitions.size(); index++) {
            const double points = volume_of(run.domain(id, index).value_or(Box()));
            for (const Node &node : run.func(id).definitions[index].nodes) {
                const bool is_called = node.op == Op::read && node.func != id && run.source_of(node) == nullptr;
                cost += points * (1 + (is_called ? costs[node.func] : 0));
                depth = std::max(depth, is_called ? depths[node.func] + 1 : 0);
            }
        }
        costs.push_back(cost);
        depths.push_back(depth);
        is_deep.push_back(cost > max_cost || depth > max_depth);
    }
    return is_deep;
}

} // namespace

Place looked_through(const eval::Run &run, Place place) {
    if (!place.argument.empty() || run.recorded(place.element.func, 0) != nullptr) {
        return place;
    }
    const ir::Func &func = run.func(place.element.func);
    if (func.is_pure() && ir::is_unnamed(func)) {
        const ir::Store &store = func.definitions[0].stores[0];
        const Node &value = func.definitions[0].nodes[store.values[place.element.index]];
        if (value.op == Op::input && value.operands == store.at && func.name.find("_im") != std::string::npos) {
            place.argument = value.name;
        }
    }
    return place;
}

double distance(const Reading &a, const Reading &b) {
    if (!a.known() || !b.known()) {
        return a.known() || b.known() ? INFINITY : 0;
    }
    if (!is_float(a.scalar.type) && !is_float(b.scalar.type)) {
        return std::abs(static_cast<double>(a.scalar.to_integer() - b.scalar.to_integer()));
    }
    const double x = a.scalar.to_double(), y = b.scalar.to_double();
    return x == y || (std::isnan(x) && std::isnan(y)) ? 0 : std::isnan(x - y) ? INFINITY : std::abs(x - y);
}

std::optional<NodeId> Trace::origin_of(const std::vector<NodeId> &nodes) const {
    const auto marked = std::find_if(nodes.begin(), nodes.end(), [&](NodeId id) { return marks[id] != 0; });
    return marked == nodes.end() ? std::nullopt : std::optional(node_of_mark(marks[*marked]));
}

Probe::Probe(const Frame &frame, const eval::Run &bound_run)
    : run(bound_run), is_deep_(find_deep_funcs(run)), evaluator_(run) {
    const Frame &whole = frame.as_recorded();
    for (const Stage &stage : whole.stages) {
        stages_[stage.name].stage = &stage;
    }
    for (const Stage &input : whole.inputs) {
        arguments_[input.name].stage = &input;
    }
    mode = eval::Mode::nominal;
    evaluator_.restart(mode);
    evaluator_.fills_gaps = true;
}

Probe::Probe(const Probe &a, Probe &b, const Correspondence &funcs)
    : run(a.run), arguments_(a.arguments_), twin_(&b), funcs_(&funcs), is_deep_(a.is_deep_.size()), evaluator_(run) {
    mode = eval::Mode::nominal;
}

void Probe::watch(const eval::Site &site) {
    watched_ = site;
    pure_values_.clear();
    histories_.clear();
    // The evaluator would not tell of the site, so it gets only what cannot reach it.
    std::vector<bool> reaches(is_deep_.size());
    for (FuncId id = site.func; id < reaches.size(); id++) {
        const std::vector<FuncId> &producers = run.func(id).producers;
        reaches[id] = id == site.func || std::any_of(producers.begin(), producers.end(), [&](FuncId producer) {
                          return reaches[producer] && run.stored(producer, 0) == nullptr;
                      });
        is_deep_[id] = is_deep_[id] && !reaches[id];
    }
}

const Stage *Probe::stage_of(const Place &place) const {
    const auto &named = place.argument.empty() ? stages_ : arguments_;
    const auto found = named.find(place.argument.empty() ? run.func(place.element.func).stage_name(place.element.index)
                                                         : place.argument);
    return found == named.end() ? nullptr : found->second.stage;
}

std::optional<Scalar> Probe::recorded(const Place &place) {
    const Stage *stage = place.definitions == 0 ? stage_of(place) : nullptr;
    if (stage == nullptr || !stage->has_values() || stage->recompute || !contains(stage->region, place.coord)) {
        return std::nullopt;
    }
    Records &records = (place.argument.empty() ? stages_ : arguments_)[stage->name];
    if (records.outlines.empty()) {
        records.outlines = outlines(*stage);
    }
    // Where records overlap, the last counts.
    for (size_t i = records.outlines.size(); i-- > 0;) {
        if (contains(records.outlines[i], place.coord)) {
            if (!records.latest || records.latest->box != records.outlines[i]) {
                records.latest = stage->record(i);
            }
            return records.latest->at(place.coord);
        }
    }
    return std::nullopt;
}

// An unfinished state has its like in B only if B's definitions are the same so far.
std::optional<Place> Probe::place_in_twin(const Place &place) const {
    if (twin_ == nullptr) {
        return std::nullopt;
    }
    Place there = place;
    if (!place.argument.empty()) {
        const auto paired = funcs_->arguments(side_a).find(place.argument);
        there.argument = paired == funcs_->arguments(side_a).end() ? "" : paired->second;
        return there.argument.empty() ? std::nullopt : std::optional(there);
    }
    const std::optional<ir::Element> element = funcs_->counterpart(side_a, place.element);
    const std::vector<DefinitionPair> &changed = funcs_->changed_definitions(place.element.func);
    if (!element || (!changed.empty() && changed[0].shown_index() < place.definitions)) {
        return std::nullopt;
    }
    there.element = *element;
    const size_t last = std::max<size_t>(place.definitions, 1) - 1;
    return last == 0 || run.domain(place.element.func, last) == twin_->run.domain(element->func, last)
               ? std::optional(there)
               : std::nullopt;
}

Reading Probe::value(const Place &place) {
    if (const std::optional<Place> there = place_in_twin(place)) {
        return twin_->value(*there);
    }
    if (const std::optional<Scalar> stored = recorded(place)) {
        return as_recorded(*stored);
    }
    if (!place.argument.empty()) {
        return {};
    }
    return is_deep_[place.element.func] && place.definitions == 0 ? computed_in_blocks(place) : computed(place);
}

Reading Probe::computed(const Place &place) {
    const auto [id, element] = place.element;
    const ir::Func &func = run.func(id);
    if (func.definitions.empty()) {
        return {};
    }
    const size_t last = (place.definitions == 0 ? func.definitions.size() : place.definitions) - 1;
    for (size_t index = last; index > 0; index--) {
        const History &past = history(id, index, place.coord);
        if (past.is_unknown) {
            return {};
        }
        if (const size_t count = past.count_until(index == last ? place.tick : Place::last_tick); count != 0) {
            return past.values[(count - 1) * func.types.size() + element];
        }
    }
    const Key key{id, 0, place.coord};
    if (const auto known = pure_values_.find(key); known != pure_values_.end()) {
        return known->second[element];
    }
    const Trace pure = trace(id, 0, place.coord, 0);
    constexpr size_t max_remembered = 1 << 19;
    if (pure_values_.size() == max_remembered) {
        pure_values_.clear();
    }
    std::vector<Reading> &values = pure_values_[key];
    for (const NodeId root : pure.store->values) {
        values.push_back(pure.values[root]);
    }
    return values[element];
}

Reading Probe::reading_of(Type type, const Cell &cell) const {
    const bool is_troubled = cell.mark != 0 && eval::gravity_of(cell.mark) >= Gravity::doubt &&
                             is_fault(evaluator_.events.site_of(cell.mark).cause);
    return {scalar_in(type, cell), eval::is_meaningless(cell.mark) ? Reading::State::unknown
                                   : is_troubled                   ? Reading::State::troubled
                                                                   : Reading::State::sound};
}

Reading Probe::computed_in_blocks(const Place &place) {
    const ir::Func &func = run.func(place.element.func);
    const Key key{place.element.func, func.definitions.size(), place.coord};
    if (pure_values_.count(key) == 0) {
        evaluator_.compute(place.element.func, box_at(place.coord), func.definitions.size(), [&](const eval::Row &row) {
            for (size_t i = 0; i < func.types.size(); i++) {
                pure_values_[key].push_back(reading_of(func.types[i], row.values[i]->cell(0)));
            }
        });
    }
    return pure_values_[key][place.element.index];
}

Trace Probe::blank_trace(FuncId func, size_t index, const Coord &coord, Place::Tick tick) const {
    const Definition &definition = run.func(func).definitions[index];
    Trace trace{func, index, tick, &definition.stores[tick % definition.stores.size()], coord};
    const Coord iteration = iteration_at(func, index, tick);
    trace.variables.insert(trace.variables.end(), iteration.begin(), iteration.end());
    trace.values.resize(definition.nodes.size());
    trace.marks.resize(definition.nodes.size());
    return trace;
}

Trace Probe::trace(FuncId func, size_t index, const Coord &coord, Place::Tick tick, const Overrides &overrides) {
    const Definition &definition = run.func(func).definitions[index];
    Trace trace = blank_trace(func, index, coord, tick);
    std::vector<NodeId> roots = trace.store->values;
    roots.insert(roots.end(), trace.store->at.begin(), trace.store->at.end());
    if (definition.where) {
        roots.push_back(*definition.where);
    }
    for (const ir::RVar &rvar : definition.rdom) {
        roots.insert(roots.end(), {rvar.min, rvar.extent});
    }
    evaluate(trace, roots, overrides);
    return trace;
}

void Probe::evaluate(Trace &trace, const std::vector<NodeId> &roots, const Overrides &overrides) {
    constexpr double max_work = 1e9;
    const std::vector<Node> &nodes = run.func(trace.func).definitions[trace.definition].nodes;
    if ((work_ += static_cast<double>(nodes.size())) > max_work) {
        fail("tracing {} takes more than {:.0e} operations", run.func(trace.func).name, max_work);
    }
    constexpr int max_depth = 500;
    if (depth_ == max_depth) {
        fail("tracing {} goes more than {} definitions deep", run.func(trace.func).name, max_depth);
    }
    const eval::Temporarily deeper(depth_, depth_ + 1);
    std::vector<bool> is_needed(nodes.size());
    for (const NodeId root : roots) {
        is_needed[root] = true;
    }
    for (size_t id = nodes.size(); id-- > 0;) {
        if (is_needed[id]) {
            is_needed[nodes[id].same_as.value_or(id)] = true;
            for (const NodeId operand : nodes[id].operands) {
                is_needed[operand] = true;
            }
        }
    }
    for (NodeId id = 0; id < nodes.size(); id++) {
        const Node &node = nodes[id];
        if (!is_needed[id]) {
            continue;
        }
        if (const auto given = overrides.find(id); given != overrides.end()) {
            set(trace, id, given->second, Cause::non_finite_operand);
        } else if (node.same_as) {
            trace.values[id] = trace.values[*node.same_as];
            trace.marks[id] = trace.marks[*node.same_as];
        } else if (kernel_of(node.op) == ir::Kernel::leaf) {
            evaluate_leaf(trace, id);
        } else {
            apply_node(trace, id);
        }
    }
}

void Probe::set(Trace &trace, NodeId id, const Reading &reading, Cause cause) {
    trace.values[id] = reading;
    trace.marks[id] = 0;
    if (reading.state != Reading::State::sound) {
        const bool is_undef = reading.state == Reading::State::undef;
        const Gravity trouble = cause == Cause::infinite_argument ? Gravity::excuse : Gravity::doubt;
        trace.marks[id] = mark_of_node(id, is_undef                ? Gravity::skip
                                           : reading.is_troubled() ? trouble
                                                                   : Gravity::unknown);
        trace.causes[id] = is_undef ? Cause::undef : cause;
    }
}

void Probe::evaluate_leaf(Trace &trace, NodeId id) {
    using State = Reading::State;
    const Node &node = run.func(trace.func).definitions[trace.definition].nodes[id];
    const auto integer = [&](int64_t value) { return Reading{ir::integer_scalar(node.type, value), State::sound}; };
    if (node.op == Op::constant) {
        return set(trace, id, {node.value, std::isnan(node.value.to_double()) ? State::troubled : State::sound},
                   Cause::nan);
    }
    if (node.op == Op::var) {
        return set(trace, id, integer(trace.variables[node.number]), {});
    }
    if (node.op == Op::unknown || node.op == Op::undef) {
        return set(trace, id, {{node.type}, node.op == Op::undef ? State::undef : State::unknown},
                   Cause::unknown_function);
    }
    if (node.op != Op::read && node.op != Op::input && node.op != Op::param) {
        const std::optional<int64_t> field = run.field_of(node);
        return set(trace, id, field ? integer(*field) : Reading{{node.type}}, Cause::not_recorded);
    }

    Mark index_mark = 0;
    for (const NodeId operand : node.operands) {
        index_mark = std::max(index_mark, trace.marks[operand]);
    }
    Reading reading;
    Cause cause = Cause::non_finite_operand;
    if (!eval::is_meaningless(index_mark)) {
        const Place place = place_of(trace, id);
        reading = value(place);
        if (std::isinf(reading.scalar.to_double()) && !looked_through(run, place).argument.empty()) {
            cause = Cause::infinite_argument;
        }
        const Stage *stage = stage_of(place);
        const bool is_watched = watched_ && watched_->func == trace.func && watched_->node == id &&
                                watched_->definition == trace.definition;
        if (stage != nullptr && stage->has_values() && (is_watched || !reading.known()) && place.definitions == 0 &&
            !recorded(place)) {
            cause = Cause::out_of_range;
            reading.state = reading.known() ? State::troubled : reading.state;
        }
    }
    // Only an undef in the Expr itself skips a store.
    if (reading.state == State::undef && !run.func(node.func).inlined) {
        reading.state = State::unknown;
    }
    reading.scalar.type = node.type;
    set(trace, id, reading, cause);
    if (index_mark != 0) {
        trace.marks[id] = index_mark;
        trace.values[id].state = std::max(trace.values[id].state, State::troubled);
    }
}

Mark Probe::mark(size_t, Gravity gravity, Cause cause) {
    if (gravity < Gravity::doubt || (gravity == Gravity::doubt && !is_fault(cause))) {
        return 0;
    }
    const auto [trace, id] = under_way_;
    trace->causes[id] = cause;
    return mark_of_node(id, gravity);
}

bool Probe::is_of_new_inf(Mark mark) const {
    if (mark == 0) {
        return false;
    }
    const Trace &trace = *under_way_.first;
    const Node &origin = run.func(trace.func).definitions[trace.definition].nodes[node_of_mark(mark)];
    return trace.causes.at(node_of_mark(mark)) == Cause::inf ||
           (origin.op == Op::read && run.func(origin.func).inlined);
}

void Probe::apply_node(Trace &trace, NodeId id) {
    const Definition &definition = run.func(trace.func).definitions[trace.definition];
    const Node &node = definition.nodes[id];
    std::vector<eval::Register *> operands;
    registers_.resize(std::max(registers_.size(), node.operands.size() + 1));
    for (const NodeId operand : node.operands) {
        const Scalar value = trace.values[operand].scalar;
        const Mark mark = trace.marks[operand];
        const Type type = definition.nodes[operand].type;
        operands.push_back(&registers_[operands.size() + 1]);
        operands.back()->set_uniform(
            type, is_float(type) ? eval::real_cell(value.to_double(), 0, 0, mark)
                                 : eval::integer_cell(type, {value.to_integer(), value.to_integer()}, mark));
        flush_subnormals(definition, type, *operands.back(), 1, mode);
    }
    under_way_ = {&trace, id};
    saw_wrap = false;
    apply(definition, node, operands.data(), registers_[0], 1, *this);
    flush_subnormals(definition, node.type, registers_[0], 1, mode);
    Cell cell = registers_[0].cell(0);
    if (saw_wrap && cell.mark == 0 && watched_ && watched_->func == trace.func &&
        watched_->definition == trace.definition && watched_->node == id) {
        trace.causes[id] = watched_->cause;
        cell.mark = mark_of_node(id, Gravity::doubt);
    }
    Reading::State state = cell.mark == 0 ? Reading::State::sound : Reading::State::troubled;
    if (eval::is_meaningless(cell.mark)) {
        state = trace.causes[node_of_mark(cell.mark)] == Cause::undef ? Reading::State::undef : Reading::State::unknown;
    }
    trace.marks[id] = cell.mark;
    trace.values[id] = {scalar_in(node.type, cell), state};
}

Place Probe::place_of(const Trace &trace, NodeId id) {
    const Definition &definition = run.func(trace.func).definitions[trace.definition];
    const Node &node = definition.nodes[id];
    Place place{{node.func, node.number}};
    for (const NodeId operand : node.operands) {
        place.coord.push_back(static_cast<int64_t>(trace.values[operand].scalar.to_integer()));
    }
    if (node.op != Op::read) {
        place.argument = node.name;
    } else if (node.func == trace.func) {
        // All the stores of one iteration read before any writes.
        const Place::Tick first = trace.tick - trace.tick % definition.stores.size();
        const History &past = history(trace.func, trace.definition, place.coord);
        const size_t earlier = first == 0 ? 0 : past.count_until(first - 1);
        place.definitions = trace.definition + (earlier == 0 ? 0 : 1);
        place.tick = earlier == 0 ? Place::last_tick : Place::Tick{past.writes[earlier - 1].tick};
    }
    return place;
}

} // namespace hldump::tool
