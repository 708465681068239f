#include "plan_capture.h"

#include "../hooks/marker_links.h"
#include "study_slides.h"
#include "study_windows.h"

namespace hldump::internal {
namespace {

// Notes which Funcs are produced, and in what kind of loop.
class FindPlacement : public IRVisitor {
public:
    explicit FindPlacement(Plan &result) : plan(result) {
    }

private:
    Plan &plan;
    std::string obstacle;
    std::vector<StagePlan *> producers;
    std::set<std::string> seen;

    using IRVisitor::visit;

    void visit(const For *loop) override {
        const bool on_device = runs_on_device(loop);
        for (StagePlan *producer : producers) {
            producer->may_be_on_device |= on_device;
        }
        const ScopedValue<std::string> scoped(obstacle, !obstacle.empty() ? obstacle
                                                        : on_device       ? "inside a device kernel"
                                                        : loop->for_type == ForType::Vectorized
                                                            ? "inside a vectorized loop"
                                                            : "");
        IRVisitor::visit(loop);
    }

    void visit(const ProducerConsumer *node) override {
        if (!node->is_producer) {
            return IRVisitor::visit(node);
        }
        StagePlan &stage = plan.stages.at(node->name);
        if (seen.insert(node->name).second || !obstacle.empty()) {
            stage.not_captured = obstacle;
        }
        producers.push_back(&stage);
        IRVisitor::visit(node);
        producers.pop_back();
    }
};

std::string obstacle_in(const Function &function) {
    const FuncSchedule &schedule = function.schedule();
    const std::vector<Type> &types = function.output_types();
    if (std::any_of(types.begin(), types.end(), [](const Type &type) { return type.is_handle(); })) {
        return "holds pointers";
    }
    if (function.dimensions() > 16) {
        return "has more than 16 dimensions";
    }
    if (schedule.memory_type() == MemoryType::Register && may_slide(function)) {
        return "slides through registers";
    }
    if (schedule.memory_type() == MemoryType::AMXTile) {
        return "stored in AMX tiles";
    }
    return "";
}

bool same_storage(const Storage &a, const Storage &b) {
    return std::equal(a.begin(), a.end(), b.begin(), [](const StoredDimension &x, const StoredDimension &y) {
        return x.folded == y.folded && x.extent.defined() == y.extent.defined() &&
               (!x.extent.defined() || equal(x.extent, y.extent));
    });
}

// An untouched dimension's bounds are still the variables that lowering began with.
class FindStorage : public IRVisitor {
public:
    explicit FindStorage(Plan &result) : plan(result) {
    }

private:
    Plan &plan;

    using IRVisitor::visit;

    static bool is_realized_bound(const Expr &bound) {
        const auto *variable = bound.as<Variable>();
        return variable != nullptr && variable->name.find("_realized") != std::string::npos;
    }

    void visit(const Realize *node) override {
        Storage storage;
        for (const Range &range : node->bounds) {
            storage.push_back({!is_realized_bound(range.min), is_realized_bound(range.extent) ? Expr() : range.extent});
        }
        std::vector<Storage> &known = plan.stages.at(node->name).storages;
        if (std::none_of(known.begin(), known.end(), [&](const Storage &s) { return same_storage(s, storage); })) {
            known.push_back(storage);
        }
        IRVisitor::visit(node);
    }
};

} // namespace

bool runs_on_device(const For *loop) {
    return loop->device_api != DeviceAPI::None && loop->device_api != DeviceAPI::Host;
}

bool may_slide(const Function &function) {
    return !(function.schedule().store_level() == function.schedule().compute_level());
}

bool is_ring_buffer([[maybe_unused]] const Function &function) {
#if HLDUMP_COMPILER_MAJOR >= 18
    return function.schedule().ring_buffer().defined();
#else
    return false;
#endif
}

Plan plan_capture(const std::vector<Function> &original_outputs, Target target) {
    // These are the steps of Halide's lower(), up to storage folding.
    Plan plan;
    plan.target = target;
    std::vector<Function> outputs;
    Environment &env = plan.env;
    std::tie(outputs, env) = deep_copy(original_outputs, build_environment(original_outputs));
#if HLDUMP_COMPILER_MAJOR >= 18
    lower_target_query_ops(env, target);
#endif
    strictify_float(env, target);
    // The target may be a guess, so any device must be acceptable.
    for (const DeviceAPI api : all_device_apis) {
        target.set_feature(target_feature_for_device_api(api));
    }
    for (const Function &output : outputs) {
        Func(output).compute_root().store_root();
    }
    for (auto &[name, function] : env) {
        function.lock_loop_levels();
    }
    env = wrap_func_calls(env);
    std::vector<std::vector<std::string>> fused_groups;
    std::tie(plan.order, fused_groups) = realization_order(outputs, env);
    cut_marker_links(env, env, target);
    simplify_specializations(env);
    bool any_memoized = false;
    Stmt s = schedule_functions(outputs, fused_groups, env, target, any_memoized);

    for (const auto &[name, function] : env) {
        StagePlan &stage = plan.stages[name];
        stage.function = function;
        stage.is_traced_by_user = function.is_tracing_realizations();
        stage.may_be_on_device = function.has_extern_definition();
        stage.not_captured = "inlined";
    }
    for (const std::string &name : plan.order) {
        for (const auto &[producer, function] : find_direct_calls(env.at(name))) {
            if (producer != name && plan.stages.count(producer) > 0) {
                plan.stages.at(producer).consumers.push_back(name);
            }
        }
    }
    for (const Function &output : outputs) {
        plan.stages.at(output.name()).is_output = true;
    }
    FindPlacement find_placement(plan);
    s.accept(&find_placement);
    for (auto &[name, stage] : plan.stages) {
        stage.not_captured = stage.not_captured.empty() ? obstacle_in(stage.function) : stage.not_captured;
        if (stage.not_captured.empty()) {
            stage.function.trace_realizations();
        }
    }

    if (any_memoized) {
        s = inject_memoization(s, env, "plan", outputs);
    }
    s = inject_tracing(s, "plan", false, env, outputs, target);
    s = add_parameter_checks({}, s, target);
    plan.value_bounds = compute_function_value_bounds(plan.order, env);
    s = clamp_unsafe_accesses(s, env, plan.value_bounds);
    s = bounds_inference(s, outputs, plan.order, fused_groups, env, plan.value_bounds, target);
    s = remove_extern_loops(s);
    const Stmt before_sliding = std::exchange(s, sliding_window(s, env));
    study_windows(before_sliding, s, plan);
    study_slides(before_sliding, plan);
    s = uniquify_variable_names(s);
    s = simplify(s, false);
    s = simplify_correlated_differences(s);
    s = allocation_bounds_inference(s, env, plan.value_bounds);
    s = add_image_checks(s, outputs, target, plan.order, env, plan.value_bounds, false);
    s = remove_undef(s);
    s = storage_folding(s, env);
    s = bound_small_allocations(simplify_correlated_differences(s));

    FindStorage find_storage(plan);
    s.accept(&find_storage);
    return plan;
}

} // namespace hldump::internal
