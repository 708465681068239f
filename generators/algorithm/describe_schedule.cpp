#include "describe_schedule.h"

#include "../hooks/algorithm_nodes.h"
#include "../hooks/version_differences.h"
#include "describe_loops.h"

namespace hldump::internal {
namespace {

template<typename Lines>
Lines lines_named(const std::map<std::string, Lines> &all, const std::string &name) {
    const auto found = all.find(name);
    return found != all.end() ? found->second : Lines();
}

bool are_same(const Expr &a, const Expr &b) {
    return a.defined() == b.defined() && (!a.defined() || equal(a, b));
}

Expr if_constant(const Expr &e) {
    return e.defined() && is_const(e) ? e : Expr();
}

void add_level(const std::string &verb, const LoopLevel &level, const Subject &func, DirectiveList &list) {
    if (level.is_root()) {
        list.add(func, verb + "_root", {}, verb);
    } else if (!level.is_inlined()) {
        list.add(func, verb == "hoist_storage" ? verb : verb + "_at", level_arguments(level), verb);
    }
}

// Halide stores a Func where it is computed, and hoists it no further, unless it is told to.
void add_levels(const FuncSchedule &schedule, const Subject &func, DirectiveList &list) {
    add_level("compute", schedule.compute_level(), func, list);
    if (!(schedule.store_level() == schedule.compute_level())) {
        add_level("store", schedule.store_level(), func, list);
    }
    if (!(hoist_level_of(schedule) == schedule.store_level())) {
        add_level("hoist_storage", hoist_level_of(schedule), func, list);
    }
}

void add_bounds(const FuncSchedule &schedule, const Subject &func, DirectiveList &list) {
    for (size_t i = 0; i < schedule.bounds().size(); i++) {
        const Bound &bound = schedule.bounds()[i];
        const auto add = [&](const char *name, const std::vector<Expr> &values) {
            std::vector<std::string> arguments = {argument("var", bound.var)};
            for (const Expr &value : values) {
                arguments.push_back(list.expr_argument(value));
            }
            list.add(func, name, arguments, "bound " + std::to_string(i));
        };
        if (bound.remainder.defined()) {
            const auto *reduced = bound.remainder.as<Mod>(); // by align_bounds itself
            add("align_bounds", {bound.modulus, reduced != nullptr ? reduced->a : bound.remainder});
        } else if (bound.modulus.defined()) {
            add("align_extent", {bound.modulus});
        } else if (bound.min.defined()) {
            add("bound", {bound.min, bound.extent});
        } else {
            add("bound_extent", {bound.extent});
        }
    }
}

// An ImageParam is read through a Func of its own, which repeats its estimates.
bool stands_for_input(const Function &function) {
    const Call *read = function.has_pure_definition() ? function.values()[0].as<Call>() : nullptr;
    return read != nullptr && read->param.defined() && starts_with(function.name(), read->name + "_im");
}

// Leaves out those that bound() makes, and the one that is hldump's lowering hook.
void add_estimates(const Function &function, const Subject &func, DirectiveList &list) {
    const FuncSchedule &schedule = function.schedule();
    for (size_t i = 0; i < schedule.estimates().size(); i++) {
        const Bound &estimate = schedule.estimates()[i];
        const auto makes_it = [&](const Bound &bound) {
            return bound.var == estimate.var && are_same(if_constant(bound.min), estimate.min) &&
                   are_same(if_constant(bound.extent), estimate.extent);
        };
        if (function.is_pure_arg(estimate.var) &&
            std::none_of(schedule.bounds().begin(), schedule.bounds().end(), makes_it)) {
            list.add(
                func, "set_estimate",
                {argument("var", estimate.var), list.expr_argument(estimate.min), list.expr_argument(estimate.extent)},
                "estimate " + std::to_string(i));
        }
    }
}

// As the user gave it, without the tag and the bit cast that memoize() adds.
Expr eviction_key_of(const FuncSchedule &schedule) {
    const Expr key = schedule.memoize_eviction_key();
    const Call *tag = Call::as_intrinsic(key, {Call::memoize_expr});
    const Expr bits = tag != nullptr ? tag->args[0] : key;
    return reinterpreted_by(bits).defined() ? reinterpreted_by(bits) : bits;
}

void add_storage(const Function &function, const Subject &func, DirectiveList &list) {
    const FuncSchedule &schedule = function.schedule();
    std::vector<std::string> order;
    bool is_reordered = false;
    for (const StorageDim &dimension : schedule.storage_dims()) {
        is_reordered |= dimension.var != function.args()[order.size()];
        order.push_back(argument("var", dimension.var));
        const auto add = [&](const std::string &name, const Expr &value, bool is_backward) {
            if (value.defined()) {
                std::vector<std::string> arguments = {order.back(), list.expr_argument(value)};
                if (is_backward) {
                    arguments.push_back(bool_argument(false));
                }
                list.add(func, name, arguments, name + ' ' + dimension.var);
            }
        };
        add("fold_storage", dimension.fold_factor, dimension.fold_factor.defined() && !dimension.fold_forward);
        add("align_storage", dimension.alignment, false);
        add("bound_storage", dimension.bound, false);
    }
    if (is_reordered) {
        list.add(func, "reorder_storage", order, "reorder_storage");
    }
    if (schedule.memory_type() != MemoryType::Auto) {
        list.add(func, "store_in", {enum_argument("MemoryType", schedule.memory_type())}, "store_in");
    }
    if (schedule.memoized() && schedule.memoize_eviction_key().defined()) {
        list.add(func, "memoize", {list.expr_argument(eviction_key_of(schedule))}, "memoize");
    } else if (schedule.memoized()) {
        list.add(func, "memoize", {}, "memoize");
    }
    if (const Expr slots = ring_buffer_of(schedule); slots.defined()) {
        list.add(func, "ring_buffer", {list.expr_argument(slots)}, "ring_buffer");
    }
    if (schedule.async()) {
        list.add(func, "async", {}, "async");
    }
}

void add_wrapping(const Wrapping &wrapping, const std::vector<std::string> &definition_lines, DirectiveList &list) {
    std::vector<std::string> arguments = {argument("func", wrapping.wrapped)};
    for (const std::string &consumer : wrapping.consumers) {
        arguments.push_back(argument("func", consumer));
    }
    // in() defines its wrapper.
    SettingLines lines;
    if (!wrapping.is_clone && !definition_lines.empty() && !definition_lines[0].empty()) {
        lines["in"] = definition_lines[0];
    }
    list.add({{}, lines}, wrapping.is_clone ? "clone_in" : "in", arguments, "in");
}

// An output's estimates are its Func's.
void add_constraints(const Parameter &buffer, bool is_output, const Subject &subject, DirectiveList &list) {
    for (int d = 0; d < buffer.dimensions(); d++) {
        const Subject dimension = subject.with("dim", d);
        const auto add = [&](const std::string &name, const Expr &value, const Expr &usual) {
            if (!are_same(value, usual)) {
                list.add(dimension, name, {list.expr_argument(value)}, name + ' ' + std::to_string(d));
            }
        };
        add("set_min", buffer.min_constraint(d), {});
        add("set_extent", buffer.extent_constraint(d), {});
        add("set_stride", buffer.stride_constraint(d), d == 0 ? Expr(1) : Expr());
        const Expr min = buffer.min_constraint_estimate(d), extent = buffer.extent_constraint_estimate(d);
        if (!is_output && !(are_same(min, if_constant(buffer.min_constraint(d))) &&
                            are_same(extent, if_constant(buffer.extent_constraint(d))))) {
            list.add(dimension, "set_estimate", {list.expr_argument(min), list.expr_argument(extent)}, "");
        }
    }
    if (buffer.host_alignment() != buffer.type().bytes()) {
        list.add(subject, "set_host_alignment", {list.expr_argument(buffer.host_alignment())}, "set_host_alignment");
    }
    if (buffer.memory_type() != MemoryType::Auto) {
        list.add(subject, "store_in", {enum_argument("MemoryType", buffer.memory_type())}, "");
    }
}

void add_range(const Parameter &scalar, const Subject &subject, DirectiveList &list) {
    for (const auto &[name, value] :
         {std::pair("set_min_value", scalar.min_value()), std::pair("set_max_value", scalar.max_value()),
          std::pair("set_estimate", scalar.estimate())}) {
        if (value.defined()) {
            list.add(subject, name, {list.expr_argument(value)}, "");
        }
    }
}

} // namespace

std::map<std::string, Wrapping> find_wrappings(const Environment &env) {
    std::map<std::string, Wrapping> wrappings;
    for (const auto &[name, function] : env) {
        for (const auto &[consumer, pointer] : function.wrappers()) {
            // A clone also lists the wrappers of its original, but each is named after its own.
            if (const std::string wrapper = Function(pointer).name(); starts_with(wrapper, name + '_')) {
                Wrapping &wrapping = wrappings[wrapper];
                wrapping.wrapped = name;
                wrapping.is_clone = starts_with(wrapper, name + "_clone");
                if (!consumer.empty()) {
                    wrapping.consumers.push_back(consumer);
                }
            }
        }
    }
    return wrappings;
}

std::string describe_schedule(const Function &function, bool is_output, const Wrapping &wrapping,
                              const SourceLines &sources) {
    ScheduleLines lines = lines_named(sources.schedules, function.name());
    lines.definitions.resize(function.updates().size() + 1);
    const Subject func = {{}, lines.settings};
    DirectiveList list;
    if (!wrapping.wrapped.empty()) {
        add_wrapping(wrapping, lines_named(sources.by_func, function.name()), list);
    }
    if (!is_output) {
        add_levels(function.schedule(), func, list);
    }
    add_bounds(function.schedule(), func, list);
    if (!stands_for_input(function)) {
        add_estimates(function, func, list);
    }
    add_storage(function, func, list);
    for (size_t stage = 0; stage < lines.definitions.size(); stage++) {
        describe_loops(function, stage, lines.definitions[stage], list);
    }
    return list.text();
}

std::string describe_arguments(const Rehearsal &rehearsal, const SourceLines &sources) {
    std::vector<std::string> described;
    for (const auto &[parameter, is_output] : parameters_of(rehearsal.outputs)) {
        const SettingLines lines = lines_named(sources.arguments, parameter.name());
        DirectiveList list;
        if (parameter.is_buffer()) {
            add_constraints(parameter, is_output, {{}, lines}, list);
        } else {
            add_range(parameter, {{}, lines}, list);
        }
        if (!list.empty()) {
            described.push_back('\n' + json::Object()
                                           .set("name", json::quoted(parameter.name()))
                                           .flag("output", is_output)
                                           .set("schedule", list.text())
                                           .text());
        }
    }
    return json::list(described);
}

} // namespace hldump::internal
