// A callback for the start of lowering, which Halide does not offer. Only then is the schedule
// final, since schedule() and autoschedulers run after generate().
#pragma once

#include "halide_version.h"

namespace hldump::internal {

struct LoweringObserver {
    virtual ~LoweringObserver() = default;

    // A lowering that includes the observed Funcs has begun, perhaps of a larger pipeline. Changes to
    // `copies` affect that lowering alone. Before Halide 19, `target` is a guess.
    virtual void lowering_began(const Environment &copies, const Target &target) = 0;

    // Only the last lowering that is observed can be the pipeline's own.
    virtual Stmt lowering_ended(const Stmt &s) = 0;
};

// Adds a custom pass to the pipeline, and an estimate that nothing reads to its first output.
void observe_lowering(Pipeline &pipeline, std::shared_ptr<LoweringObserver> observer);

} // namespace hldump::internal
