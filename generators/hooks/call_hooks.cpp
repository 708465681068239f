#include "call_hooks.h"

#include <optional>

#include "mangled_names.h"
#include "redirect_calls.h"

namespace hldump::internal {
namespace {

DefinitionObserver definition_observer;
CompilationObserver jit_observer, aot_observer;

struct AroundDefinition {
    template<typename Define, typename... Arguments>
    static void run(const Function &function, Define define, const Arguments &.../*arguments*/) {
        define();
        redirect_calls_of_new_libraries();
        definition_observer(function);
    }
};
using DefineHook = MemberHook<AroundDefinition, decltype(&Function::define)>;

const Target &target_among(const Target &target) {
    return target;
}
[[maybe_unused]] const Target &target_among(const std::vector<Argument> & /*arguments*/, const Target &target) {
    return target;
}

#if HLDUMP_COMPILER_MAJOR < 15
using Realize14 = void (Pipeline::*)(JITUserContext *, Pipeline::RealizationArg, const Target &, const ParamMap &);

const Target &target_among(JITUserContext * /*context*/, const Pipeline::RealizationArg & /*outputs*/,
                           const Target &target, const ParamMap & /*parameters*/) {
    return target;
}
#endif

template<typename Compile>
auto observed(CompilationObserver observer, Pipeline &pipeline, Compile compile, bool can_repeat,
              const Target &target) {
    const bool is_for_wasm = target.arch == Target::WebAssembly;
    if constexpr (std::is_void_v<decltype(compile())>) {
        observer(pipeline, {compile, can_repeat, is_for_wasm});
    } else {
        std::optional<decltype(compile())> result;
        observer(pipeline, {[&] { result.emplace(compile()); }, can_repeat, is_for_wasm});
        return std::move(result).value();
    }
}

template<bool CanRepeat>
struct AroundJit {
    template<typename Compile, typename... Arguments>
    static auto run(Pipeline &pipeline, Compile compile, const Arguments &...arguments) {
        return pipeline.defined() ? observed(jit_observer, pipeline, compile, CanRepeat, target_among(arguments...))
                                  : compile();
    }
};

struct AroundAot {
    template<typename Compile>
    static Module run(Pipeline &pipeline, Compile compile, const std::vector<Argument> & /*arguments*/,
                      const std::string & /*name*/, const Target &target, LinkageType /*linkage*/) {
        return pipeline.defined() && !target.has_feature(Target::JIT)
                   ? observed(aot_observer, pipeline, compile, true, target)
                   : compile();
    }
};

} // namespace

bool observe_definitions(DefinitionObserver observer) {
    definition_observer = observer;
    return DefineHook::install(HLDUMP_MANGLED_DEFINE) &&
           MemberHook<AroundDefinition, decltype(&Function::define_update)>::install(mangled_define_update) &&
           MemberHook<AroundDefinition, decltype(&Function::define_extern)>::install(mangled_define_extern);
}

bool is_in_halide(uintptr_t address) {
    return address >= DefineHook::redirection.library_begin && address < DefineHook::redirection.library_end;
}

bool observe_jit_compilation(CompilationObserver observer) {
    jit_observer = observer;
#if HLDUMP_COMPILER_MAJOR >= 15
    if (!MemberHook<AroundJit<true>, decltype(&Pipeline::compile_to_callable)>::install(mangled_compile_to_callable)) {
        return false;
    }
#else
    // Debian's build has compile_jit inlined there.
    if (!MemberHook<AroundJit<false>, Realize14>::install(mangled_realize)) {
        return false;
    }
#endif
    return MemberHook<AroundJit<true>, decltype(&Pipeline::compile_jit)>::install(mangled_compile_jit);
}

bool observe_aot_compilation(CompilationObserver observer) {
    aot_observer = observer;
    return MemberHook<AroundAot, decltype(&Pipeline::compile_to_module)>::install(mangled_compile_to_module);
}

FuncIdentity identity_of(const Function &function) {
    return {function.get_contents().group(), function.get_contents().idx};
}

} // namespace hldump::internal
