// Ties the instrumentation to both ends of lowering: a hook plants markers as it begins, and a
// custom pass turns them into records as it ends.

#include "../emit/inject_records.h"
#include "../include/hldump_halide.h"
#include "lowering_target.h"
#include "marker_links.h"
#include "pipeline_of.h"

namespace hldump::internal {
namespace {

struct Instrumentation {
    std::vector<Function> outputs;
    Target guessed_target;
    // Of the lowering that is under way.
    Environment copies;
    std::optional<Plan> plan;

    // `mutator` is any that met the hook. Returns whether the hook's work is done.
    bool meet(IRMutator &mutator) {
        if (!find_copies(mutator) && !lowering_answers_target_queries) {
            return false;
        }
        const std::optional<Target> known = target_known_to(mutator, guessed_target);
        if (lowering_answers_target_queries && (!known || copies.empty())) {
            return false;
        }
        plant_markers(std::exchange(copies, {}), known.value_or(guessed_target));
        return true;
    }

    // Lowering's first mutator turns a call to each of our Funcs into a call to its copy.
    bool find_copies(IRMutator &mutator) {
        Environment found;
        for (const auto &[name, original] : build_environment(outputs)) {
            const Expr probe = Call::make(original, std::vector<Expr>(original.dimensions(), 0));
            const Expr answer = mutator.mutate(probe);
            const auto *call = answer.as<Call>();
            if (call == nullptr || !call->func.defined() || call->func.same_as(original.get_contents())) {
                return false;
            }
            found.emplace(name, Function(call->func));
        }
        copies = std::move(found);
        return true;
    }

    void plant_markers(Environment functions, const Target &target) {
#ifdef __cpp_exceptions
        // Our outputs may be only part of what is being lowered. If the schedule is at fault,
        // lowering is about to say so.
        try {
            plan = plan_capture(outputs, target);
        } catch (const Error &) {
            plan.reset();
            return;
        }
#else
        plan = plan_capture(outputs, target);
#endif
        cut_marker_links(functions, plan->env, target);
        for (const auto &[name, stage] : plan->stages) {
            if (stage.not_captured.empty()) {
                functions.at(name).trace_realizations();
            }
        }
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
        return owner && owner->meet(*mutator) ? Expr() : Expr(this);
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
        return inject_records(s, std::move(*plan));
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
    instrumentation->guessed_target = likely_target();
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
