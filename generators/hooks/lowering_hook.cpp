#include "lowering_hook.h"

#include <random>

#include "assumptions.h"
#include "lowering_target.h"
#include "version_differences.h"

namespace hldump::internal {
namespace {

constexpr const char *hook_name = "hldump.hook";

thread_local std::optional<UnownedPipeline> being_compiled;
// An observer lowers copies of its own, which meet the hooks too.
thread_local bool observing = false;

#if HLDUMP_COMPILER_MAJOR >= 19
// Each lowering wraps an extern stage's Buffer in a new Parameter, and Halide refuses two of one name.
struct UnwrapBuffers : IRMutator {
    std::set<std::string> embedded;

    using IRMutator::mutate;
    using IRMutator::visit;

    Expr visit(const Variable *node) override {
        const bool is_wrapped = node->param.defined() && embedded.count(node->param.name()) > 0;
        return is_wrapped ? Variable::make(node->type, node->name, node->param.buffer()) : node;
    }
};
#endif

class Observation {
public:
    Observation(const Pipeline &observed, std::shared_ptr<LoweringObserver> given, Lowerings lowerings)
        : pipeline(observed), observer(std::move(given)), which(lowerings) {
        for (const Func &output : observed.outputs()) {
            outputs.push_back(output.function());
        }
    }

    // `mutator` is any that met the hook. Returns whether the hook's work is done.
    bool meet(IRMutator &mutator) {
        if (!is_wanted()) {
            return true;
        }
        if (!find_copies(mutator) && !lowering_answers_target_queries) {
            return false;
        }
        const std::optional<Target> known = target_known_to(mutator, guessed_target);
        if (lowering_answers_target_queries && (!known || copies.empty())) {
            return false;
        }
        began = true;
        target = known.value_or(guessed_target);
#ifdef __cpp_exceptions
        // If the schedule is at fault, Halide is about to say so. And if these Funcs are only part
        // of what is being lowered, their schedule need not make sense alone. Any other error is
        // raised when lowering ends.
        try {
            error.reset();
            observer->lowering_began(std::exchange(copies, {}), target);
        } catch (const Error &thrown) {
            error = thrown.what();
        }
#else
        observer->lowering_began(std::exchange(copies, {}), target);
#endif
        return true;
    }

    Stmt end(const Stmt &s, const IRMutator *own_pass) {
        if (observing || !is_wanted()) {
            return s;
        }
        const ScopedValue<bool> scoped(observing, true);
        assumes::target_queries.check(began || copies.empty(), "none answered them");
        assumes::lowering_hook.check(std::exchange(began, false), "lowering ended without meeting the hook");
        if (error) {
            refuse("Halide lowered this pipeline, but planning its capture failed:\n" + *error);
        }
        return observer->lowering_ended(s, [&](const std::string &name) { return lower_plain(name, own_pass); });
    }

private:
    UnownedPipeline pipeline;
    std::shared_ptr<LoweringObserver> observer;
    Lowerings which;
    std::vector<Function> outputs;
    Target guessed_target = likely_target();
    // Of the lowering that is under way.
    Environment copies;
    Target target;
    bool began = false;
    std::optional<std::string> error;

    bool is_wanted() const {
        return being_compiled ? *being_compiled == pipeline : which == Lowerings::All;
    }

    Stmt lower_plain([[maybe_unused]] const std::string &name, [[maybe_unused]] const IRMutator *own_pass) const {
#if HLDUMP_COMPILER_MAJOR >= 19
        // It leaves nothing for the rest of lowering to do.
        struct TakeStmt : IRMutator {
            Stmt taken;
            using IRMutator::mutate;
            Stmt mutate(const Stmt &s) override {
                taken = s;
                return Evaluate::make(0);
            }
        } take;
        Pipeline whole = pipeline.get();
        std::vector<IRMutator *> passes;
        for (const CustomLoweringPass &custom : whole.custom_lowering_passes()) {
            if (custom.pass == own_pass) {
                break;
            }
            passes.push_back(custom.pass);
        }
        passes.push_back(&take);
        std::vector<Argument> arguments;
        UnwrapBuffers unwrap;
        for (const InferredArgument &inferred : infer_arguments(Stmt(), outputs)) {
            if (inferred.buffer.defined()) {
                unwrap.embedded.insert(inferred.arg.name);
            } else {
                arguments.push_back(inferred.arg);
            }
        }
        lower(outputs, name, target, arguments, LinkageType::Internal, whole.requirements(), false, passes);
        return mutated(unwrap, take.taken);
#else
        return {};
#endif
    }

    bool find_copies(IRMutator &mutator) {
        Environment found;
        for (const auto &[name, original] : build_environment(outputs)) {
            const Expr probe = make_call(original, std::vector<Expr>(original.dimensions(), 0));
            const Expr answer = mutated(mutator, probe);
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
        return observation->end(s, this);
    }

private:
    std::shared_ptr<Observation> observation;
};

} // namespace

BeingCompiled::BeingCompiled(const Pipeline &pipeline) : scope(being_compiled, UnownedPipeline(pipeline)) {
}

bool has_lowering_hook(const Pipeline &pipeline) {
    const std::vector<Bound> &estimates = pipeline.outputs().front().function().schedule().estimates();
    return std::any_of(estimates.begin(), estimates.end(), [](const Bound &bound) { return bound.var == hook_name; });
}

void observe_lowering(Pipeline &pipeline, std::shared_ptr<LoweringObserver> observer, Lowerings which) {
    auto observation = std::make_shared<Observation>(pipeline, std::move(observer), which);
    auto *hook = new LoweringHook;
    hook->type = Int(32);
    hook->value = 0;
    hook->observation = observation;
    // From Halide 22, a generator's outputs may be cached by its serialized pipeline, which has this estimate but
    // neither hldump's options nor the source lines. So no two are to be alike.
    const int unique = HLDUMP_COMPILER_MAJOR >= 22 ? int(std::random_device()() >> 1) : 0;
    pipeline.outputs().front().function().schedule().estimates().push_back({hook_name, unique, 1, hook, {}});
    pipeline.add_custom_lowering_pass(new LastPass(std::move(observation)));
}

} // namespace hldump::internal
