#include "markers.h"

namespace hldump::internal {
namespace {

// The positions of halide_trace_helper's arguments.
constexpr int name_argument = 0, coordinates_argument = 2, event_argument = 6, parent_argument = 7, tag_argument = 10;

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

bool describes_type(const Marker &tag) {
    const auto *text = tag.call->args[tag_argument].as<StringImm>();
    return text == nullptr || starts_with(text->value, "func_type_and_dim:");
}

class RemoveMarkers : public IRMutator {
public:
    std::set<std::string> realizations, loads, stores;
    bool pipeline = false;

private:
    using IRMutator::visit;

    bool is_wanted(const Marker &marker) const {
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
                   (stores.count(marker.name) > 0 && describes_type(marker));
        default:
            return realizations.count(marker.name) > 0;
        }
    }

    Expr visit(const Call *call) override {
        const std::optional<Marker> marker = Marker::in(call);
        if (marker && !is_wanted(*marker)) {
            return 0;
        }
        // A store in a realization that is not traced has 0 for its parent, as a load gets above.
        if (marker && marker->event == halide_trace_store && realizations.count(marker->name) == 0) {
            std::vector<Expr> arguments = call->args;
            arguments[parent_argument] = 0;
            return IRMutator::visit(Call::make(call->type, call->name, arguments, call->call_type).as<Call>());
        }
        return IRMutator::visit(call);
    }
};

} // namespace

std::optional<Marker> Marker::in(const Expr &e) {
    std::vector<const Let *> lets;
    for (const Let *let = e.as<Let>(); let != nullptr; let = let->body.as<Let>()) {
        lets.push_back(let);
    }
    const auto *call = (lets.empty() ? e : lets.back()->body).as<Call>();
    if (call == nullptr || call->name != Call::trace) {
        return std::nullopt;
    }
    const auto *name = call->args[name_argument].as<StringImm>();
    const auto *event = call->args[event_argument].as<IntImm>();
    if (name == nullptr || event == nullptr) {
        return std::nullopt;
    }
    return Marker{name->value, halide_trace_event_code_t(event->value), call, lets};
}

std::optional<Marker> Marker::evaluated_by(const Stmt &s) {
    const auto *evaluate = s.as<Evaluate>();
    return evaluate != nullptr ? in(evaluate->value) : std::nullopt;
}

Box Marker::region() const {
    const auto in_lets = [&](Expr e) {
        for (auto let = lets.rbegin(); let != lets.rend(); ++let) {
            e = Let::make((*let)->name, (*let)->value, e);
        }
        return e;
    };
    Box box;
    if (const auto *pairs = call->args[coordinates_argument].as<Call>()) {
        for (size_t i = 0; pairs->is_intrinsic(Call::make_struct) && i + 1 < pairs->args.size(); i += 2) {
            box.push_back(Interval(in_lets(pairs->args[i]), in_lets(pairs->args[i] + pairs->args[i + 1] - 1)));
        }
    }
    return box;
}

bool traces_every_realization(const Target &target) {
    return target.features_any_of({Target::TraceLoads, Target::TraceStores, Target::TraceRealizations});
}

bool traces_a_load_or_store(const Stmt &s) {
    const Environment none;
    FindAccessTraces accesses(none);
    s.accept(&accesses);
    return !accesses.loads.empty() || !accesses.stores.empty();
}

Stmt remove_planted_markers(const Stmt &s, const Plan &plan) {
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
        if (stage.is_traced_by_user && stage.not_captured != "inlined") {
            remover.realizations.insert(name);
        }
    }
    return remover.mutate(s);
}

} // namespace hldump::internal
