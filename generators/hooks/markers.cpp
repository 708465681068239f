#include "markers.h"

namespace hldump::internal {
namespace {

constexpr size_t trace_argument_count = HLDUMP_COMPILER_MAJOR >= 22 ? 12 : 11;

// Whether a marker's parent is the nearest around it. Otherwise it is its Func's or the pipeline's.
constexpr bool markers_nest = HLDUMP_COMPILER_MAJOR >= 22;

class CheckMarkers : public IRVisitor {
public:
    bool saw_type_tag = false;

    explicit CheckMarkers(const Environment &functions) : env(functions) {
    }

private:
    const Environment &env;

    using IRVisitor::visit;

    void check(const std::optional<Marker> &marker, halide_trace_event_code_t event, const std::string &name) const {
        const Function &function = env.at(name);
        if (!function.is_tracing_realizations()) {
            return;
        }
        assumes::markers.check(marker.has_value(), "no marker for " + name);
        const auto *parent = marker->call->args[conventions().trace_parent].as<Variable>();
        assumes::trace_arguments.check(marker->name == name && marker->event == event &&
                                           int(marker->region().size()) == function.dimensions() && parent != nullptr &&
                                           ends_with(parent->name, conventions().trace_id),
                                       "other arguments in a marker for " + name);
    }

    void visit(const Realize *node) override {
        const auto *let = node->body.as<LetStmt>();
        check(let != nullptr ? Marker::in(let->value) : std::nullopt, halide_trace_begin_realization, node->name);
        node->body.accept(this);
    }

    void visit(const ProducerConsumer *node) override {
        Stmt last = node->body;
        while (const auto *block = last.as<Block>()) {
            last = block->rest;
        }
        check(Marker::evaluated_by(last), node->is_producer ? halide_trace_end_produce : halide_trace_end_consume,
              node->name);
        node->body.accept(this);
    }

    void visit(const Evaluate *node) override {
        const std::optional<Marker> marker = Marker::evaluated_by(node);
        saw_type_tag |= marker && marker->event == halide_trace_tag && marker->is_type_tag();
    }

    void visit(const Provide * /*node*/) override {
    }
};

} // namespace

std::optional<Marker> Marker::in(const Expr &e) {
    std::vector<const Let *> lets;
    for (const Let *let = e.as<Let>(); let != nullptr; let = let->body.as<Let>()) {
        lets.push_back(let);
    }
    const auto *call = (lets.empty() ? e : lets.back()->body).as<Call>();
    if (call == nullptr || call->name != conventions().trace_function) {
        return std::nullopt;
    }
    assumes::trace_arguments.check(call->args.size() == trace_argument_count, "another number of arguments");
    const auto *name = call->args[conventions().trace_name].as<StringImm>();
    const auto *event = call->args[conventions().trace_event].as<IntImm>();
    assumes::trace_arguments.check(name != nullptr && event != nullptr, "no name or no event there");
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
    if (const auto *pairs = call->args[conventions().trace_coordinates].as<Call>()) {
        for (size_t i = 0; pairs->is_intrinsic(Call::make_struct) && i + 1 < pairs->args.size(); i += 2) {
            box.push_back(Interval(in_lets(pairs->args[i]), in_lets(pairs->args[i] + pairs->args[i + 1] - 1)));
        }
    }
    return box;
}

std::string Marker::pipeline_name() const {
    return name.substr(0, name.find('-'));
}

bool Marker::is_type_tag() const {
    // It is joined from pieces, until they are simplified.
    Expr tag = call->args[conventions().trace_tag];
    for (const Let *let = tag.as<Let>(); let != nullptr; let = tag.as<Let>()) {
        tag = Expr(let->body);
    }
    if (const Call *pieces = Call::as_intrinsic(tag, {Call::stringify})) {
        tag = Expr(pieces->args.front());
    }
    const auto *text = tag.as<StringImm>();
    return text != nullptr && starts_with(text->value, conventions().type_tag);
}

bool Marker::is_of_parallel_task() const {
#if HLDUMP_COMPILER_MAJOR >= 22
    return event == halide_trace_begin_parallel_task || event == halide_trace_end_parallel_task;
#else
    return false;
#endif
}

Expr Marker::id_if_removed(bool accesses_are_traced) const {
    const bool passes_on = markers_nest && !(event == halide_trace_begin_realization && accesses_are_traced);
    return passes_on ? call->args[conventions().trace_parent] : 0;
}

Expr Marker::in_untraced_realization() const {
    std::vector<Expr> arguments = call->args;
    if (!markers_nest) {
        arguments[conventions().trace_parent] = 0;
    }
    return Call::make(call->type, call->name, arguments, call->call_type);
}

bool traces_every_realization(const Target &target) {
    return target.features_any_of({Target::TraceLoads, Target::TraceStores, Target::TraceRealizations});
}

void check_markers(const Stmt &traced, const Environment &env) {
    CheckMarkers checker(env);
    traced.accept(&checker);
    assumes::trace_arguments.check(checker.saw_type_tag, "no tag that gives a Func's type");
}

} // namespace hldump::internal
