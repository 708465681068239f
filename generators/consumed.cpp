#include "consumed.h"

#include "late_expr.h"
#include "markers.h"

namespace hldump::internal {
namespace {

class FindPathToConsumer : public IRVisitor {
public:
    explicit FindPathToConsumer(const std::string &name) : func(name) {
    }

    // Undefined where there is no path.
    Expr condition_in(const Stmt &s) {
        const ScopedValue<Expr> outer(condition, Expr());
        if (s.defined()) {
            s.accept(this);
        }
        return condition;
    }

private:
    const std::string &func;
    Expr condition;

    using IRVisitor::visit;

    void add_path(const Expr &path) {
        if (path.defined()) {
            condition = condition.defined() ? condition || path : path;
        }
    }

    void visit(const Evaluate *node) override {
        const std::optional<Marker> marker = Marker::in(node->value);
        if (marker && marker->event == halide_trace_end_consume && marker->name == func) {
            add_path(const_true());
        }
    }

    void visit(const IfThenElse *node) override {
        for (const bool taken : {true, false}) {
            const Expr path = condition_in(taken ? node->then_case : node->else_case);
            const bool is_guarded = path.defined() && can_move(node->condition);
            add_path(is_guarded ? (taken ? node->condition : !node->condition) && path : path);
        }
    }

    void visit(const LetStmt *let) override {
        const Expr path = condition_in(let->body);
        add_path(!path.defined() || !expr_uses_var(path, let->name) ? path
                 : can_move(let->value)                             ? Let::make(let->name, let->value, path)
                                                                    : const_true());
    }

    void visit(const For *loop) override {
        add_path(condition_in(loop->body).defined() ? const_true() : Expr());
    }
};

} // namespace

Expr is_consumed_in(const Stmt &body, const std::string &func) {
    const Expr condition = FindPathToConsumer(func).condition_in(body);
    return condition.defined() ? condition : const_false();
}

} // namespace hldump::internal
