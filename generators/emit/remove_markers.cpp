#include "remove_markers.h"

#include "../hooks/markers.h"
#include "../hooks/version_differences.h"

namespace hldump::internal {
namespace {

struct FindAccessTraces : IRGraphVisitor {
    std::set<std::string> loads, stores;
    bool untraced_by_schedule = false;
    const Environment &env;

    explicit FindAccessTraces(const Environment &functions) : env(functions) {
    }

    using IRGraphVisitor::visit;

    void visit(const Call *call) override {
        const std::optional<Marker> marker = Marker::in(call);
        if (marker && (marker->event == halide_trace_load || marker->event == halide_trace_store)) {
            (marker->event == halide_trace_load ? loads : stores).insert(marker->name);
            const auto found = env.find(marker->name);
            untraced_by_schedule |=
                found != env.end() && !(marker->event == halide_trace_load ? found->second.is_tracing_loads()
                                                                           : found->second.is_tracing_stores());
        }
        IRGraphVisitor::visit(call);
    }
};

class RemoveMarkers : public IRMutator {
public:
    std::set<std::string> realizations, loads, stores;
    bool pipeline = false;

private:
    size_t kept = 0;
    std::map<std::string, size_t> kept_before_task;

    using IRMutator::visit;

    bool is_wanted(const Marker &marker) const {
        if (marker.is_of_parallel_task()) {
            const auto before = kept_before_task.find(marker.name);
            return before != kept_before_task.end() && kept > before->second;
        }
        switch (marker.event) {
        case halide_trace_load:
        case halide_trace_store:
            return true;
        case halide_trace_begin_pipeline:
        case halide_trace_end_pipeline:
            return pipeline || !realizations.empty() || !loads.empty() || !stores.empty();
        case halide_trace_tag:
            // Tracing stores brings Halide's own tag, but not the user's.
            return realizations.count(marker.name) > 0 || loads.count(marker.name) > 0 ||
                   (stores.count(marker.name) > 0 && marker.is_type_tag());
        default:
            return realizations.count(marker.name) > 0;
        }
    }

    // A task's markers stay if any between them does, so its body goes first.
    Stmt visit(const LetStmt *let) override {
        const std::optional<Marker> marker = Marker::in(let->value);
        if (!marker || !marker->is_of_parallel_task()) {
            return IRMutator::visit(let);
        }
        kept_before_task[marker->name] = kept;
        const Stmt body = mutate(let->body);
        return LetStmt::make(let->name, mutate(let->value), body);
    }

    Expr visit(const Call *call) override {
        const std::optional<Marker> marker = Marker::in(call);
        if (marker && !is_wanted(*marker)) {
            return marker->id_if_removed(loads.count(marker->name) + stores.count(marker->name) > 0);
        }
        kept += marker ? 1 : 0;
        if (marker && marker->event == halide_trace_store && realizations.count(marker->name) == 0) {
            return IRMutator::visit(marker->in_untraced_realization().as<Call>());
        }
        return IRMutator::visit(call);
    }
};

} // namespace

Stmt remove_markers(const Stmt &s, const Plan &plan) {
    FindAccessTraces accesses(plan.env);
    s.accept(&accesses);
    if (accesses.untraced_by_schedule || traces_every_realization(plan.target)) {
        return s;
    }
    RemoveMarkers remover;
    remover.loads = accesses.loads;
    remover.stores = accesses.stores;
    remover.pipeline = plan.target.has_feature(Target::TracePipeline);
    for (const auto &[name, stage] : plan.stages) {
        if (stage.is_traced_by_user && !stage.is_inlined()) {
            remover.realizations.insert(name);
        }
    }
    return mutated(remover, s);
}

} // namespace hldump::internal
