#include "allocations.h"

#include "../clip/late_expr.h"

namespace hldump::internal {
namespace {

Stmt changed(const Allocate &node, const std::vector<Expr> &extents, const Stmt &body,
             const std::string &free_function) {
#if HLDUMP_COMPILER_MAJOR >= 16
    return Allocate::make(node.name, node.type, node.memory_type, extents, node.condition, body, node.new_expr,
                          free_function, node.padding);
#else
    return Allocate::make(node.name, node.type, node.memory_type, extents, node.condition, body, node.new_expr,
                          free_function);
#endif
}

// Visits the pipeline's own allocations on the host, each with a label that tells its place in order.
class LabelledAllocations : public IRMutator {
protected:
    using IRMutator::visit;

    virtual Stmt rebuild(const Allocate &node, const std::string &label, const Stmt &body) = 0;

    Stmt visit(const Allocate *node) override {
        if (starts_with(node->name, own_prefix)) {
            return node;
        }
        const std::string label = std::to_string(count++);
        return rebuild(*node, label, mutate(node->body));
    }

private:
    int count = 0;
};

// Keeps the loops and drops the arithmetic, which would only take time to simplify again.
struct Outline : LabelledAllocations {
    using LabelledAllocations::visit;

    Stmt rebuild(const Allocate &node, const std::string &label, const Stmt &body) override {
        return changed(node, node.extents, body, label);
    }

    Stmt visit(const Store *store) override {
        return Store::make(store->name, 0, 0, {}, const_true(), {});
    }
};

using ExtentsByLabel = std::map<std::string, std::vector<Expr>>;

// Takes the steps of Halide's lower() that can change an extent after trimming.
ExtentsByLabel constant_extents(const Stmt &outline) {
    struct Finder : IRVisitor {
        ExtentsByLabel found;
        using IRVisitor::visit;
        void visit(const Allocate *node) override {
            if (node->constant_allocation_size() > 0) {
                found[node->free_function] = node->extents;
            }
            IRVisitor::visit(node);
        }
    } finder;
    simplify(bound_small_allocations(simplify_correlated_differences(outline))).accept(&finder);
    return finder.found;
}

struct SetExtents : LabelledAllocations {
    ExtentsByLabel by_label;

    Stmt rebuild(const Allocate &node, const std::string &label, const Stmt &body) override {
        const auto found = by_label.find(label);
        return changed(node, found != by_label.end() ? found->second : node.extents, body, node.free_function);
    }
};

} // namespace

Stmt with_body(const Allocate &node, const Stmt &body) {
    return changed(node, node.extents, body, node.free_function);
}

Stmt with_constant_allocations(const Stmt &instrumented, const Stmt &unmarked) {
    const Stmt outline = simplify(Outline().mutate(unmarked));
    SetExtents setter;
    setter.by_label = constant_extents(trim_no_ops(outline));
    // A second round of simplifying finds a few that a plain pipeline does not have.
    for (const auto &[label, extents] : constant_extents(outline)) {
        setter.by_label.erase(label);
    }
    return setter.mutate(instrumented);
}

} // namespace hldump::internal
