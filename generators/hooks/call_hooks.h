// Callbacks for moments in Halide's front end. Each returns false if it cannot be had; see redirect_calls.h.
#pragma once

#include "halide_version.h"

namespace hldump::internal {

// Called just after a Func gets its pure or extern definition, or an update.
using DefinitionObserver = void (*)(const Function &function);
bool observe_definitions(DefinitionObserver observer);

// Whether the code at that address is libHalide's. Known once definitions are observed.
bool is_in_halide(uintptr_t address);

struct Compilation {
    std::function<void()> run;
    bool can_repeat; // after it has failed
    bool is_for_wasm;
};

// Called in place of a pipeline's compilation, which it must run.
using CompilationObserver = void (*)(Pipeline &pipeline, const Compilation &compilation);
bool observe_jit_compilation(CompilationObserver observer);
bool observe_aot_compilation(CompilationObserver observer);

// Tells one Func from another for as long as both live. The address of its contents would not, since
// in() and clone_in() move those.
using FuncIdentity = std::pair<const void *, int>;
FuncIdentity identity_of(const Function &function);

} // namespace hldump::internal
