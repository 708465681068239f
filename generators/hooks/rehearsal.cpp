#include "rehearsal.h"

#include "lowered_names.h"
#include "markers.h"
#include "version_differences.h"

namespace hldump::internal {
namespace {

// The loops, lets and realizations of a statement.
struct Outline : IRVisitor {
    std::set<std::string> loops, produced;
    std::multimap<std::string, Expr> lets;
    std::vector<const Realize *> realizations;
    std::vector<Expr> conditions;

    explicit Outline(const Stmt &s) {
        s.accept(this);
    }

    using IRVisitor::visit;

    void visit(const For *loop) override {
        loops.insert(loop->name);
        loop->body.accept(this);
    }
    void visit(const LetStmt *let) override {
        lets.emplace(let->name, let->value);
        let->body.accept(this);
    }
    void visit(const Realize *node) override {
        realizations.push_back(node);
        node->body.accept(this);
    }
    void visit(const ProducerConsumer *node) override {
        produced.insert(node->name);
        node->body.accept(this);
    }
    void visit(const IfThenElse *node) override {
        conditions.push_back(node->condition);
        IRVisitor::visit(node);
    }
    void visit(const Provide * /*node*/) override {
    }
};

template<typename Visit>
void for_each_bound_name(const Function &function, Visit visit) {
    for (size_t d = 0; d < function.args().size(); d++) {
        for (const size_t definition : {size_t(0), function.updates().size()}) {
            visit(bound_name(function, definition, d, true));
            visit(bound_name(function, definition, d, false));
        }
    }
}

struct FindWarmUpSigns : IRGraphVisitor {
    bool has_guard = false, has_choice = false;

    using IRGraphVisitor::visit;

    void visit(const Variable *variable) override {
        has_guard |= is_original_loop_min(variable->name);
    }
    void visit(const Select *node) override {
        has_choice |= is_first_iteration_choice(*node);
        IRGraphVisitor::visit(node);
    }
};

// A loop that starts early gets a new name. Where none does, only sliding changes a bound.
void check_warm_ups(const Outline &before, const Outline &after, const Environment &env) {
    // Sliding through registers also renames the Func's own loops.
    const auto is_renamed = [&](const std::string &loop) {
        const auto func = env.find(loop.substr(0, loop.find('.')));
        return after.loops.count(loop) == 0 &&
               (func == env.end() || func->second.schedule().memory_type() != MemoryType::Register);
    };
    FindWarmUpSigns signs;
    if (std::any_of(before.loops.begin(), before.loops.end(), is_renamed)) {
        for (const Expr &condition : after.conditions) {
            condition.accept(&signs);
        }
        assumes::warm_up.check(std::any_of(after.loops.begin(), after.loops.end(), starts_early), "a loop's new name");
        return assumes::warm_up.check(signs.has_guard, "a loop that starts early, and no such guard");
    }
    std::string changed;
    for (const std::string &func : before.produced) {
        if (env.at(func).schedule().memory_type() == MemoryType::Register) {
            continue;
        }
        for_each_bound_name(env.at(func), [&](const std::string &name) {
            const auto [first_old, last_old] = before.lets.equal_range(name);
            for (auto [let, last] = after.lets.equal_range(name); let != last; ++let) {
                const Expr &value = let->second;
                if (std::none_of(first_old, last_old, [&](const auto &old) { return old.second.same_as(value); })) {
                    changed = name;
                    value.accept(&signs);
                }
            }
        });
    }
    assumes::warm_up.check(changed.empty() || signs.has_choice, changed + " slides in some other way");
}

// The passes that find a realization's shape walk its whole body, so their time grows with the square of
// the number of realizations.
struct KeepRealizations : IRMutator {
    const std::set<std::string> &kept;

    explicit KeepRealizations(const std::set<std::string> &funcs) : kept(funcs) {
    }

    using IRMutator::mutate;
    using IRMutator::visit;

    Stmt visit(const Realize *node) override {
        return kept.count(node->name) > 0 ? IRMutator::visit(node) : mutate(node->body);
    }
};

} // namespace

Rehearsal::Rehearsal(const std::vector<Function> &original_outputs, const Target &lowering_target)
    : target(lowering_target), any_device(lowering_target) {
    for (const DeviceAPI api : all_device_apis) {
        any_device.set_feature(target_feature_for_device_api(api));
    }
    std::tie(outputs, env) = deep_copy(original_outputs, build_environment(original_outputs));
#if HLDUMP_COMPILER_MAJOR >= 19
    lower_target_query_ops(env, target);
#endif
    strictify_float(env, target);
    for (const Function &output : outputs) {
        Func(output).compute_root().store_root();
    }
    for (auto &[name, function] : env) {
        function.lock_loop_levels();
    }
#if HLDUMP_COMPILER_MAJOR < 22
    env = wrap_func_calls(env);
#endif
    std::tie(order, fused_groups) = realization_order(outputs, env);
}

Stmt Rehearsal::make_loop_nest() {
    simplify_specializations(env);
    return schedule_functions(outputs, fused_groups, env, any_device, any_memoized);
}

Stmt Rehearsal::infer_bounds(Stmt s) {
    if (any_memoized) {
        s = inject_memoization(s, env, "rehearsal", outputs);
    }
    s = inject_tracing(s, "rehearsal", false, env, outputs, any_device);
    check_markers(s, env);
    s = add_parameter_checks({}, s, any_device);
    value_bounds = compute_function_value_bounds(order, env);
    s = clamp_unsafe_accesses(s, env, value_bounds);
    s = bounds_inference(s, outputs, order, fused_groups, env, value_bounds, any_device);

    const Outline outline(s);
    for (const std::string &func : outline.produced) {
        for_each_bound_name(env.at(func), [&](const std::string &name) {
            assumes::bound_names.check(outline.lets.count(name) > 0, "no " + name);
        });
    }
    return remove_extern_loops(s);
}

Stmt Rehearsal::slide_windows(const Stmt &before) const {
    Stmt after = sliding_window(before, env);
    check_warm_ups(Outline(before), Outline(after), env);
    return after;
}

Stmt Rehearsal::fold_storage(Stmt s, const std::set<std::string> &funcs) const {
    s = uniquify_variable_names(mutated(KeepRealizations(funcs), s));
#if HLDUMP_COMPILER_MAJOR >= 22
    s = simplify(s);
#else
    s = simplify(s, false);
#endif
    s = simplify_correlated_differences(s);
    s = allocation_bounds_inference(s, env, value_bounds);
    s = add_image_checks(s, outputs, any_device, order, env, value_bounds, false);
    s = remove_undef(s);
    for (const Realize *node : Outline(s).realizations) {
        const auto is_untouched = [](const Range &range) {
            return is_unfolded(range.min) && is_unfolded(range.extent);
        };
        assumes::realized_names.check(std::all_of(node->bounds.begin(), node->bounds.end(), is_untouched),
                                      "other bounds for " + node->name);
    }
    s = storage_folding(s, env);
    return bound_small_allocations(simplify_correlated_differences(s));
}

} // namespace hldump::internal
