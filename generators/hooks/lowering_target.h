// The target that a pipeline is being lowered for, which neither a Pipeline nor a custom pass is told.
#pragma once

#include <optional>

#include "halide_version.h"

namespace hldump::internal {

// That of the Generator that is running, or else HL_JIT_TARGET.
Target likely_target();

// Whether lowering passes every Expr through a mutator that answers questions about the target.
constexpr bool lowering_answers_target_queries = HLDUMP_COMPILER_MAJOR >= 19;

// The true target, if `mutator` is that one. What it cannot be asked is taken from `guess`.
std::optional<Target> target_known_to(IRMutator &mutator, Target guess);

} // namespace hldump::internal
