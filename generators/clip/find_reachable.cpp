#include "find_reachable.h"

#include "../hooks/markers.h"
#include "late_expr.h"

namespace hldump::internal {
namespace {

class FindPath : public IRVisitor {
public:
    explicit FindPath(std::function<bool(const Stmt &)> test) : is_goal(std::move(test)) {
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
    std::function<bool(const Stmt &)> is_goal;
    Expr condition;
    Scope<> unknown; // variables that have no one value outside the statement

    using IRVisitor::visit;

    bool is_known(const Expr &e) const {
        return can_move(e) && !expr_uses_vars(e, unknown);
    }

    Expr known_part(const Expr &e) const {
        const auto *both = e.as<And>();
        return both != nullptr ? known_part(both->a) && known_part(both->b) : is_known(e) ? e : const_true();
    }

    void add_path(const Expr &path) {
        if (path.defined() && !is_const_one(condition)) {
            condition = condition.defined() && !is_const_one(path) ? condition || path : path;
        }
    }

    void visit(const Evaluate *node) override {
        add_path(is_goal(node) ? const_true() : Expr());
    }

    void visit(const Store *node) override {
        add_path(is_goal(node) ? const_true() : Expr());
    }

    void visit(const IfThenElse *node) override {
        for (const bool taken : {true, false}) {
            const Expr path = condition_in(taken ? node->then_case : node->else_case);
            add_path(path.defined() ? known_part(taken ? node->condition : !node->condition) && path : path);
        }
    }

    void visit(const LetStmt *let) override {
        const ScopedBinding<> binding(!is_known(let->value), unknown, let->name);
        const Expr path = condition_in(let->body);
        add_path(path.defined() && expr_uses_var(path, let->name) ? Let::make(let->name, let->value, path) : path);
    }

    void visit(const For *loop) override {
        const ScopedBinding<> binding(unknown, loop->name);
        add_path(condition_in(loop->body));
    }
};

Expr path_to(std::function<bool(const Stmt &)> is_goal, const Stmt &s) {
    const Expr condition = FindPath(std::move(is_goal)).condition_in(s);
    return condition.defined() ? condition : const_false();
}

} // namespace

Expr is_consumed_in(const Stmt &body, const std::string &func) {
    const auto ends_consumer = [&](const Stmt &s) {
        const std::optional<Marker> marker = Marker::evaluated_by(s);
        return marker && marker->event == halide_trace_end_consume && marker->name == func;
    };
    return path_to(ends_consumer, body);
}

Expr is_stored_in(const Stmt &production, const Function &function) {
    if (function.has_extern_definition()) {
        return const_true();
    }
    std::set<std::string> storage;
    for (int element = 0; element < function.outputs(); element++) {
        storage.insert(storage_name(function, element, false));
    }
    const auto stores_to_it = [&](const Stmt &s) {
        const auto *store = s.as<Store>();
        return store != nullptr && storage.count(store->name) > 0;
    };
    return path_to(stores_to_it, production);
}

} // namespace hldump::internal
