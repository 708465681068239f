#include "study_windows.h"

#include "../hooks/lowered_names.h"
#include "../hooks/markers.h"

namespace hldump::internal {
namespace {

// Halide starts a sliding loop early, and keeps consumers from running in the extra iterations.
class FindWarmUps : public IRVisitor {
public:
    explicit FindWarmUps(Plan &result) : plan(result) {
    }

private:
    Plan &plan;
    bool saw_original_min = false;
    std::vector<StagePlan *> productions;

    using IRVisitor::visit;

    void visit(const Variable *variable) override {
        saw_original_min |= is_original_loop_min(variable->name);
    }

    bool is_warm_up_guard(const Stmt &s) {
        saw_original_min = false;
        if (const auto *guard = s.as<IfThenElse>()) {
            guard->condition.accept(this);
        }
        return saw_original_min;
    }

    void visit(const IfThenElse *node) override {
        if (is_warm_up_guard(node)) {
            for (StagePlan *producing : productions) {
                producing->has_idle_productions |= may_slide(producing->function);
            }
        }
        IRVisitor::visit(node);
    }

    void visit(const ProducerConsumer *node) override {
        StagePlan &stage = plan.stages.at(node->name);
        if (!node->is_producer) {
            stage.runs_during_warm_up |= !may_slide(stage.function) && is_warm_up_guard(node->body);
            return IRVisitor::visit(node);
        }
        productions.push_back(&stage);
        IRVisitor::visit(node);
        productions.pop_back();
    }
};

Expr bound_variable(const Function &function, size_t dimension, bool is_min) {
    return Variable::make(Int(32), bound_name(function, 0, dimension, is_min));
}

// Where it cannot start the loop early, Halide selects between the first iteration's bound and the
// rest's. This finds the regions with one end that depends on such a choice.
class FindWindows : public IRVisitor {
public:
    explicit FindWindows(Plan &result) : plan(result) {
    }

private:
    Plan &plan;
    struct Influences {
        bool choice = false, early_loop = false;
    };
    Scope<Influences> variables;
    Influences seen;

    using IRVisitor::visit;

    Influences influences_on(const Expr &bound) {
        seen = {};
        bound.accept(this);
        return seen;
    }

    void visit(const Variable *variable) override {
        const Influences known = variables.contains(variable->name) ? variables.get(variable->name) : Influences();
        seen.choice |= known.choice;
        seen.early_loop |= known.early_loop;
    }

    void visit(const Select *node) override {
        seen.choice |= is_first_iteration_choice(*node);
        IRVisitor::visit(node);
    }

    void visit(const LetStmt *let) override {
        const ScopedBinding<Influences> binding(variables, let->name, influences_on(let->value));
        let->body.accept(this);
    }

    void visit(const For *loop) override {
        const ScopedBinding<Influences> binding(variables, loop->name, {false, starts_early(loop->name)});
        loop->body.accept(this);
    }

    void visit(const ProducerConsumer *node) override {
        StagePlan &stage = plan.stages.at(node->name);
        for (size_t d = 0; node->is_producer && d < stage.function.args().size(); d++) {
            const Influences min = influences_on(bound_variable(stage.function, d, true));
            const Influences max = influences_on(bound_variable(stage.function, d, false));
            const auto is_along_d = [&](const Slide &slide) { return slide.dimension == d; };
            const bool slides_along_d = std::any_of(stage.slides.begin(), stage.slides.end(), is_along_d);
            const bool is_window = min.choice != max.choice;
            if (is_window) {
                stage.windows.push_back({d, 1, min.choice});
            }
            if (is_window || (slides_along_d && warms_up_outer_slides)) {
                // In a loop's early iterations, such a window may lie where its producers have not been.
                stage.is_unproven |= (min.early_loop || max.early_loop) && stage.reads_a_stored_func;
            }
        }
        node->body.accept(this);
    }
};

// Drops the windows whose extents have no constant bound, which leaves their stages unproven.
class MeasureWindows : public IRVisitor {
public:
    explicit MeasureWindows(Plan &result) : plan(result) {
    }

private:
    Plan &plan;
    std::map<std::string, Expr> values;
    int loops = 0;

    using IRVisitor::visit;

    void visit(const For *loop) override {
        const ScopedValue<int> inside(loops, loops + 1);
        loop->body.accept(this);
    }

    void visit(const LetStmt *let) override {
        // Outside the loops only constants matter, such as a split's factor.
        if (let->value.type() != Int(32) || Marker::in(let->value) || (loops == 0 && !is_const(simplify(let->value)))) {
            return let->body.accept(this);
        }
        const Expr value = simplify(substitute(values, let->value));
        Expr &known = values.emplace(let->name, Variable::make(Int(32), let->name)).first->second;
        const ScopedValue<Expr> scoped(known, value);
        let->body.accept(this);
    }

    bool measure(Window &window, const Function &function) const {
        const Expr min = bound_variable(function, window.dimension, true);
        const Expr max = bound_variable(function, window.dimension, false);
        const Expr bound = find_constant_bound(simplify(substitute(values, max - min + 1)), Direction::Upper);
        window.extent = bound.defined() ? std::max(window.extent, int(bound.as<IntImm>()->value)) : 0;
        return bound.defined();
    }

    void visit(const ProducerConsumer *node) override {
        StagePlan &stage = plan.stages.at(node->name);
        for (auto window = stage.windows.begin(); node->is_producer && window != stage.windows.end();) {
            const bool is_bounded = measure(*window, stage.function);
            stage.is_unproven |= !is_bounded && stage.reads_a_stored_func;
            window = is_bounded ? window + 1 : stage.windows.erase(window);
        }
        node->body.accept(this);
    }
};

} // namespace

void study_windows(const Stmt &before_sliding, const Stmt &after_sliding, Plan &plan) {
    FindWarmUps find_warm_ups(plan);
    after_sliding.accept(&find_warm_ups);
    FindWindows find_windows(plan);
    after_sliding.accept(&find_windows);
    const auto has_window = [](const auto &entry) { return !entry.second.windows.empty(); };
    if (std::any_of(plan.stages.begin(), plan.stages.end(), has_window)) {
        MeasureWindows measure_windows(plan);
        before_sliding.accept(&measure_windows);
    }
}

} // namespace hldump::internal
