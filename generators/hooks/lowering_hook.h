// A callback for the start of lowering, which Halide does not offer. Only then is the schedule
// final, since schedule() and autoschedulers run after generate().
#pragma once

#include <optional>

#include "pipeline_of.h"

namespace hldump::internal {

struct LoweringObserver {
    virtual ~LoweringObserver() = default;

    // A lowering that includes the observed Funcs has begun, perhaps of a larger pipeline. Changes to
    // `copies` affect that lowering alone. Before Halide 19, `target` is a guess.
    virtual void lowering_began(const Environment &copies, const Target &target) = 0;

    // The pipeline's own lowering is ending. lower_plain gives what `s` would be, for a pipeline of that
    // name, had nothing changed the copies. Before Halide 19, where the target is a guess, it gives nothing.
    using LowerPlain = std::function<Stmt(const std::string &name)>;
    virtual Stmt lowering_ended(const Stmt &s, const LowerPlain &lower_plain) = 0;
};

// While one lives, its thread is known to be compiling that pipeline and no other.
class BeingCompiled {
public:
    explicit BeingCompiled(const Pipeline &pipeline);

private:
    ScopedValue<std::optional<UnownedPipeline>> scope;
};

enum class Lowerings { All, OnlyWhileBeingCompiled };

// Adds a custom pass to the pipeline, and an estimate that nothing reads to its first output.
void observe_lowering(Pipeline &pipeline, std::shared_ptr<LoweringObserver> observer, Lowerings which = Lowerings::All);

// Whether any copy of hldump in the process has added that estimate, for this pipeline or another.
bool has_lowering_hook(const Pipeline &pipeline);

} // namespace hldump::internal
