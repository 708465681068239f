#include "lowering_hook.h"

#include "assumptions.h"
#include "lowering_target.h"

namespace hldump::internal {
namespace {

class Observation {
public:
    Observation(const Pipeline &pipeline, std::shared_ptr<LoweringObserver> given) : observer(std::move(given)) {
        for (const Func &output : pipeline.outputs()) {
            outputs.push_back(output.function());
        }
    }

    // `mutator` is any that met the hook. Returns whether the hook's work is done.
    bool meet(IRMutator &mutator) {
        if (!find_copies(mutator) && !lowering_answers_target_queries) {
            return false;
        }
        const std::optional<Target> known = target_known_to(mutator, guessed_target);
        if (lowering_answers_target_queries && (!known || copies.empty())) {
            return false;
        }
        began = true;
#ifdef __cpp_exceptions
        // If the schedule is at fault, Halide is about to say so. And if these Funcs are only part
        // of what is being lowered, their schedule need not make sense alone. Any other error is
        // raised when lowering ends.
        try {
            error.reset();
            observer->lowering_began(std::exchange(copies, {}), known.value_or(guessed_target));
        } catch (const Error &thrown) {
            error = thrown.what();
        }
#else
        observer->lowering_began(std::exchange(copies, {}), known.value_or(guessed_target));
#endif
        return true;
    }

    Stmt end(const Stmt &s) {
        assumes::target_queries.check(began || copies.empty(), "none answered them");
        assumes::lowering_hook.check(std::exchange(began, false), "lowering ended without meeting the hook");
        if (error) {
            refuse("Halide lowered this pipeline, but planning its capture failed:\n" + *error);
        }
        return observer->lowering_ended(s);
    }

private:
    std::shared_ptr<LoweringObserver> observer;
    std::vector<Function> outputs;
    Target guessed_target = likely_target();
    // Of the lowering that is under way.
    Environment copies;
    bool began = false;
    std::optional<std::string> error;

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
};

// Sits in an estimate for a variable that does not exist, and so meets each mutator of the Func.
struct LoweringHook : IntImm {
    std::weak_ptr<Observation> observation;

    Expr mutate_expr(IRMutator *mutator) const override {
        // An observer may lower copies of its own.
        thread_local bool observing = false;
        if (observing) {
            return {};
        }
        const std::shared_ptr<Observation> owner = observation.lock();
        const ScopedValue<bool> scoped(observing, true);
        return owner && owner->meet(*mutator) ? Expr() : Expr(this);
    }
};

class LastPass : public IRMutator {
public:
    explicit LastPass(std::shared_ptr<Observation> owned) : observation(std::move(owned)) {
    }

    using IRMutator::mutate;

    Stmt mutate(const Stmt &s) override {
        return observation->end(s);
    }

private:
    std::shared_ptr<Observation> observation;
};

} // namespace

void observe_lowering(Pipeline &pipeline, std::shared_ptr<LoweringObserver> observer) {
    auto observation = std::make_shared<Observation>(pipeline, std::move(observer));
    auto *hook = new LoweringHook;
    hook->type = Int(32);
    hook->value = 0;
    hook->observation = observation;
    pipeline.outputs().front().function().schedule().estimates().push_back({"hldump.hook", 0, 1, hook, {}});
    pipeline.add_custom_lowering_pass(new LastPass(std::move(observation)));
}

} // namespace hldump::internal
