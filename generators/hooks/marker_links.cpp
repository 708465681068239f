// No pass of ours runs between Halide's tracing and its use of bounds. But Halide searches the
// traced loop nest with an IRGraphVisitor, which lists the shared nodes that it has passed, and
// the two calls of a marker share their parent. So a node in the last store reads that list.

#include "marker_links.h"

#include <cstring>
#include <typeinfo>

#include "lowering_target.h"
#include "markers.h"
#include "private_member.h"

namespace hldump::internal {

#ifdef __cpp_rtti

struct VisitedNodes {
    friend auto pointer_to(VisitedNodes);
};
template struct Expose<VisitedNodes, &IRGraphVisitor::visited>;

namespace {

// Before version 18 the list has every node, and itself holds a reference to each.
bool is_shared([[maybe_unused]] const Variable &variable) {
#if HLDUMP_COMPILER_MAJOR >= 18
    return true;
#else
    variable.ref_count.increment();
    return variable.ref_count.decrement() > 2;
#endif
}

// Before version 18 the target is a guess, so the tracing pass itself is asked.
bool traces_accesses(IRMutator &mutator, const Function &function) {
    const std::vector<Expr> origin(function.dimensions(), 0);
    std::vector<Expr> values(function.outputs());
    for (int element = 0; element < function.outputs(); element++) {
        values[element] = Call::make(function, origin, element);
    }
    return traces_a_load_or_store(mutator.mutate(Provide::make(function.name(), values, origin, const_true())));
}

// A condition that holds, but that the simplifier leaves alone until it has done its work.
struct LinkCutter : Call {
    std::set<std::string> links;
    mutable std::vector<Function> carriers;

    LinkCutter() {
        type = Bool();
        name = get_intrinsic_name(return_second);
        args = {0, const_true()};
        call_type = PureIntrinsic;
    }

    Expr mutate_expr(IRMutator *mutator) const override {
        if (!lowering_answers_target_queries && !carriers.empty() &&
            std::strstr(typeid(*mutator).name(), "InjectTracing") != nullptr &&
            traces_accesses(*mutator, carriers.front())) {
            leave_definitions();
        }
        return carriers.empty() ? const_true() : Expr(this);
    }

    void accept(IRVisitor *visitor) const override {
        if (const auto *search = dynamic_cast<const IRGraphVisitor *>(visitor)) {
            for (const auto &node : search->*pointer_to(VisitedNodes())) {
                const auto *variable = IRHandle(node).as<Variable>();
                cut(variable); // once the temporary handle is gone
            }
        }
        Call::accept(visitor);
    }

    void cut(const Variable *parent) const {
        if (parent == nullptr || !ends_with(parent->name, ".trace_id")) {
            return;
        }
        if (links.count(parent->name) > 0 && is_shared(*parent)) {
            const_cast<Variable *>(parent)->name = "pipeline.trace_id";
        }
        // Any marker shows that this is the search. There may be no link to cut.
        leave_definitions();
    }

    // Bounds are inferred from the definitions, which must be as the user wrote them by then.
    void leave_definitions() const {
        struct Unwrap : IRMutator {
            Expr cutter;
            using IRMutator::visit;
            Expr visit(const Call *call) override {
                const bool is_ours = call->is_intrinsic(if_then_else) && call->args[0].same_as(cutter);
                return is_ours ? call->args[1] : IRMutator::visit(call);
            }
        } unwrap;
        unwrap.cutter = this;
        for (Function &carrier : std::exchange(carriers, {})) {
            carrier.mutate(&unwrap);
        }
    }
};

void plant(const Expr &cutter, Definition &definition) {
    Expr &value = definition.values().back();
    value = Call::make(value.type(), Call::if_then_else, {cutter, value}, Call::PureIntrinsic);
    for (Specialization &specialization : definition.specializations()) {
        plant(cutter, specialization.definition);
    }
}

// In a forked producer, only the link keeps a realization's marker from being dropped.
std::set<std::string> run_by_forks(const Environment &scheduled) {
    std::set<std::string> names;
    for (const auto &[name, function] : scheduled) {
        if (function.schedule().async()) {
            names.insert(name);
            for (const auto &producer : find_transitive_calls(function)) {
                names.insert(producer.first);
            }
        }
    }
    return names;
}

} // namespace

void cut_marker_links(const Environment &copies, const Environment &scheduled, const Target &target) {
    auto *cutter = new LinkCutter;
    const Expr owner(cutter);
    const std::set<std::string> forked = run_by_forks(scheduled);
    for (const auto &[name, function] : copies) {
        const LoopLevel &stored = scheduled.at(name).schedule().store_level();
        if (!stored.is_inlined() && !stored.is_root() && !function.is_tracing_realizations() &&
            forked.count(name) == 0) {
            cutter->links.insert(name + ".trace_id");
        }
    }
    if (cutter->links.empty() || traces_every_realization(target)) {
        return;
    }
    for (auto [name, function] : copies) {
        if (scheduled.at(name).schedule().compute_level().is_root() && function.has_pure_definition()) {
            cutter->carriers.push_back(function);
            plant(owner, function.definition());
            for (int update = 0; update < int(function.updates().size()); update++) {
                plant(owner, function.update(update));
            }
        }
    }
}

#else

void cut_marker_links(const Environment & /*copies*/, const Environment & /*scheduled*/, const Target & /*target*/) {
}

#endif

} // namespace hldump::internal
