// No marker names the slot, but every element that a production stores lies in it.

#include "find_ring_slot.h"

#include "../clip/late_expr.h"
#include "../hooks/version_differences.h"

namespace hldump::internal {
namespace {

// Gives the index of a store that runs in the first iteration of its loops, or -1 if none does.
class FindStoredIndex : public IRVisitor {
public:
    explicit FindStoredIndex(const std::string &name) : allocation(name) {
    }

    // Undefined where there is no store to go by.
    Expr index_in(const Stmt &s) {
        const ScopedValue<Expr> outer(index, Expr());
        if (s.defined()) {
            s.accept(this);
        }
        return index;
    }

private:
    const std::string &allocation;
    Expr index;

    using IRVisitor::visit;

    static Expr first_lane(const Expr &e) {
        return e.type().is_scalar() ? e : Shuffle::make_extract_element(e, 0);
    }

    static Expr with_value(const std::string &name, const Expr &value, const Expr &e) {
        return e.defined() && expr_uses_var(e, name) ? Let::make(name, value, e) : e;
    }

    void add(const Expr &condition, const Expr &found) {
        if (found.defined() && can_move(condition) && can_move(found)) {
            index = max(index.defined() ? index : Expr(-1), select(first_lane(condition), found, -1));
        }
    }

    void visit(const For *loop) override {
        add(extent_of(*loop) > 0, with_value(loop->name, loop->min, index_in(loop->body)));
    }

    void visit(const LetStmt *let) override {
        add(const_true(), with_value(let->name, let->value, index_in(let->body)));
    }

    void visit(const IfThenElse *node) override {
        add(node->condition, index_in(node->then_case));
        add(!node->condition, index_in(node->else_case));
    }

    void visit(const Store *store) override {
        if (store->name == allocation) {
            add(store->predicate, cast<int32_t>(first_lane(store->index)));
        }
    }
};

} // namespace

Expr find_ring_slot(const Stmt &production, const std::string &allocation, const Expr &slot_size) {
    const Expr index = FindStoredIndex(allocation).index_in(production);
    return index.defined() ? simplify(index) / slot_size * slot_size : Expr();
}

} // namespace hldump::internal
