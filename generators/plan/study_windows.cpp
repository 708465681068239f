#include "study_windows.h"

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
        saw_original_min |= ends_with(variable->name, ".loop_min.orig");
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

Expr bound_variable(const Function &function, size_t dimension, const char *end) {
    return Variable::make(Int(32), function.name() + ".s0." + function.args()[dimension] + end);
}

// Where it cannot start the loop early, Halide selects between the first iteration's bound and the
// rest's. This finds the regions with one end that depends on such a choice.
class FindWindows : public IRVisitor {
public:
    explicit FindWindows(Plan &result) : plan(result) {
    }

private:
    Plan &plan;
    Scope<bool> slid;
    bool saw_slide = false;

    using IRVisitor::visit;

    bool slides(const Expr &bound) {
        saw_slide = false;
        bound.accept(this);
        return saw_slide;
    }

    void visit(const Variable *variable) override {
        saw_slide |= slid.contains(variable->name) && slid.get(variable->name);
    }

    void visit(const Select *node) override {
        for (const Expr &value : {node->true_value, node->false_value}) {
            saw_slide |= Call::as_intrinsic(value, {Call::likely_if_innermost}) != nullptr;
        }
        IRVisitor::visit(node);
    }

    void visit(const LetStmt *let) override {
        const ScopedBinding<bool> binding(slid, let->name, slides(let->value));
        let->body.accept(this);
    }

    void visit(const ProducerConsumer *node) override {
        StagePlan &stage = plan.stages.at(node->name);
        for (size_t d = 0; node->is_producer && d < stage.function.args().size(); d++) {
            const bool up = slides(bound_variable(stage.function, d, ".min"));
            if (up != slides(bound_variable(stage.function, d, ".max"))) {
                stage.windows.push_back({d, 1, up});
            }
        }
        node->body.accept(this);
    }
};

// Drops the windows whose extents have no constant bound.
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
        if (loops == 0 || let->value.type() != Int(32) || ends_with(let->name, ".trace_id")) {
            return let->body.accept(this);
        }
        const Expr value = simplify(substitute(values, let->value));
        Expr &known = values.emplace(let->name, Variable::make(Int(32), let->name)).first->second;
        const ScopedValue<Expr> scoped(known, value);
        let->body.accept(this);
    }

    bool measure(Window &window, const Function &function) const {
        const Expr min = bound_variable(function, window.dimension, ".min");
        const Expr max = bound_variable(function, window.dimension, ".max");
        const Expr bound = find_constant_bound(simplify(substitute(values, max - min + 1)), Direction::Upper);
        window.extent = bound.defined() ? std::max(window.extent, int(bound.as<IntImm>()->value)) : 0;
        return bound.defined();
    }

    void visit(const ProducerConsumer *node) override {
        StagePlan &stage = plan.stages.at(node->name);
        for (auto window = stage.windows.begin(); node->is_producer && window != stage.windows.end();) {
            window = measure(*window, stage.function) ? window + 1 : stage.windows.erase(window);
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

Box within_window(Box produced, const StagePlan &stage) {
    for (const Window &window : stage.windows) {
        Interval &interval = produced[window.dimension];
        if (window.slides_up) {
            interval.min = max(interval.min, interval.max - (window.extent - 1));
        } else {
            interval.max = min(interval.max, interval.min + (window.extent - 1));
        }
    }
    return produced;
}

} // namespace hldump::internal
