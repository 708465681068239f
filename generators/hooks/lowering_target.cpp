#include "lowering_target.h"

#include "assumptions.h"
#include "version_differences.h"

namespace hldump::internal {
namespace {

std::vector<void *> live_generators() {
#if HLDUMP_COMPILER_MAJOR >= 17
    std::vector<void *> generators;
    for (const auto &[instance, kind] : ObjectInstanceRegistry::instances_in_range(nullptr, SIZE_MAX)) {
        if (kind == ObjectInstanceRegistry::Generator) {
            generators.push_back(instance);
        }
    }
    return generators;
#else
    return ObjectInstanceRegistry::instances_in_range(nullptr, SIZE_MAX, ObjectInstanceRegistry::Generator);
#endif
}

} // namespace

Target likely_target() {
    std::vector<Target> targets;
    for (void *generator : live_generators()) {
#if HLDUMP_COMPILER_MAJOR >= 15
        targets.push_back(static_cast<GeneratorBase *>(generator)->context().target());
#else
        targets.push_back(static_cast<GeneratorBase *>(generator)->context().get_target());
#endif
    }
    const bool agreed = !targets.empty() && std::equal(targets.begin() + 1, targets.end(), targets.begin());
    return agreed && !targets[0].has_unknowns() ? targets[0] : get_jit_target_from_environment();
}

#if HLDUMP_COMPILER_MAJOR >= 19

std::optional<Target> target_known_to(IRMutator &mutator, Target guess) {
    const Expr bits = mutated(mutator, target_bits());
    if (bits.as<IntImm>() == nullptr) {
        return std::nullopt;
    }
    const auto holds = [&](Call::IntrinsicOp query, int value) {
        return is_const_one(mutated(mutator, Call::make(Bool(), query, {value}, Call::PureIntrinsic)));
    };
    const auto first_that_holds = [&](Call::IntrinsicOp query) {
        int value = 0;
        while (!holds(query, value)) {
            assumes::target_queries.check(++value < 64, "it names no architecture or no system");
        }
        return value;
    };
    Target target = guess;
    target.bits = int(bits.as<IntImm>()->value);
    target.arch = Target::Arch(first_that_holds(Call::target_arch_is));
    target.os = Target::OS(first_that_holds(Call::target_os_is));
    if (target.arch != guess.arch) {
        target = Target(target.os, target.arch, target.bits);
    }
    for (int feature = 0; feature < Target::FeatureEnd; feature++) {
        target.set_feature(Target::Feature(feature), holds(Call::target_has_feature, feature));
    }
    if (target.features_any_of({Target::SVE, Target::SVE2, Target::RVV})) {
        const Expr bytes = mutated(mutator, target_natural_vector_size(UInt(8)));
        assumes::target_queries.check(bytes.as<IntImm>() != nullptr, "it gives no vector size");
        target.vector_bits = 8 * int(bytes.as<IntImm>()->value);
    }
    return target;
}

#else

std::optional<Target> target_known_to(IRMutator & /*mutator*/, Target /*guess*/) {
    return std::nullopt;
}

#endif

} // namespace hldump::internal
