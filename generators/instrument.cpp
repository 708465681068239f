// Ties the instrumentation to both ends of lowering: a hook plants markers as it begins, and a
// custom pass turns them into records as it ends.

#include "include/hldump_halide.h"
#include "inject_records.h"
#include "pipeline_of.h"

namespace hldump::internal {
namespace {

// The registry's interface changed at some point between Halide 14 and 21.
template<typename Registry>
auto live_generators(int /*preferred*/) -> decltype(Registry::instances_in_range(nullptr, 0, Registry::Generator)) {
    return Registry::instances_in_range(nullptr, SIZE_MAX, Registry::Generator);
}

template<typename Registry>
std::vector<void *> live_generators(long /*otherwise*/) {
    std::vector<void *> generators;
    for (const auto &[instance, kind] : Registry::instances_in_range(nullptr, SIZE_MAX)) {
        if (kind == Registry::Generator) {
            generators.push_back(instance);
        }
    }
    return generators;
}

// A Pipeline does not know its target, but a Generator that is running does.
Target likely_target() {
    std::vector<Target> targets;
#if HLDUMP_COMPILER_MAJOR >= 15
    const auto target_of = [](void *generator) { return static_cast<GeneratorBase *>(generator)->context().target(); };
#else
    const auto target_of = [](void *generator) {
        return static_cast<GeneratorBase *>(generator)->context().get_target();
    };
#endif
    for (void *generator : live_generators<ObjectInstanceRegistry>(0)) {
        targets.push_back(target_of(generator));
    }
    const bool agreed = !targets.empty() && std::equal(targets.begin() + 1, targets.end(), targets.begin());
    return agreed && !targets[0].has_unknowns() ? targets[0] : get_jit_target_from_environment();
}

struct Instrumentation {
    std::vector<Function> outputs;
    Target target;
    std::optional<Plan> plan; // of the lowering that is under way

    // `substitution` is any mutator that met the hook. It is lowering's if it turns a call to each
    // of our Funcs into a call to a copy.
    bool plant_markers(IRMutator &substitution) {
        Environment copies;
        for (const auto &[name, original] : build_environment(outputs)) {
            const Expr probe = Call::make(original, std::vector<Expr>(original.dimensions(), 0));
            const Expr answer = substitution.mutate(probe);
            const auto *call = answer.as<Call>();
            if (call == nullptr || !call->func.defined() || call->func.same_as(original.get_contents())) {
                return false;
            }
            copies.emplace(name, Function(call->func));
        }
#ifdef __cpp_exceptions
        // Our outputs may be only part of what is being lowered. If the schedule is at fault,
        // lowering is about to say so.
        try {
            plan = plan_capture(outputs, target);
        } catch (const Error &) {
            plan.reset();
            return true;
        }
#else
        plan = plan_capture(outputs, target);
#endif
        for (const auto &[name, stage] : plan->stages) {
            if (stage.not_captured.empty()) {
                copies.at(name).trace_realizations();
            }
        }
        return true;
    }
};

// The schedule is final only when lowering starts, since schedule() and autoschedulers run after
// generate(), and Halide has no callback for that moment. But lowering first copies the Funcs and
// mutates every Expr in them. This Expr sits in an output's estimate for a variable that does not
// exist, which nothing reads. Markers thus go on the copies, and the user's Funcs never change.
struct LoweringHook : IntImm {
    std::weak_ptr<Instrumentation> instrumentation;

    Expr mutate_expr(IRMutator *mutator) const override {
        thread_local bool planning = false;
        if (planning) {
            return {};
        }
        const std::shared_ptr<Instrumentation> owner = instrumentation.lock();
        const ScopedValue<bool> scoped(planning, true);
        return owner && owner->plant_markers(*mutator) ? Expr() : Expr(this);
    }
};

class RecordingPass : public IRMutator {
public:
    explicit RecordingPass(std::shared_ptr<Instrumentation> state) : instrumentation(std::move(state)) {
    }

    using IRMutator::mutate;

    Stmt mutate(const Stmt &s) override {
        std::optional<Plan> plan = std::exchange(instrumentation->plan, std::nullopt);
        if (!plan) {
            std::cerr << "hldump: this pipeline cannot be instrumented, and is compiled as it is\n";
            return s;
        }
        return inject_records(s, std::move(*plan), instrumentation->target);
    }

private:
    std::shared_ptr<Instrumentation> instrumentation;
};

} // namespace
} // namespace hldump::internal

void hldump::instrument(Halide::Pipeline pipeline) {
    using namespace internal;
    attach(pipeline);
    auto instrumentation = std::make_shared<Instrumentation>();
    instrumentation->target = likely_target();
    for (const Func &output : pipeline.outputs()) {
        instrumentation->outputs.push_back(output.function());
    }

    auto *hook = new LoweringHook;
    hook->type = Int(32);
    hook->value = 0;
    hook->instrumentation = instrumentation;
    instrumentation->outputs.front().schedule().estimates().push_back({"hldump.hook", 0, 1, hook, {}});
    pipeline.add_custom_lowering_pass(new RecordingPass(std::move(instrumentation)));
}

void hldump::instrument(Halide::Func &output) {
    instrument(internal::pipeline_of(output));
}
