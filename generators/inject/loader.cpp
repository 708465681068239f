// Both loaders. Neither links Halide: a preloaded one enters every child process, most of which have
// no Halide, and some of which have another.

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "../hooks/loaded_halide.h"
#include "injection.h"

// Stands in for Function::define where this library is preloaded. Every argument is an address.
HLDUMP_EXPORTED void hldump_define(void *function, void *arguments, void *values) __asm__(HLDUMP_MANGLED_DEFINE);

namespace {

using hldump::internal::built_for_halide;
using hldump::internal::LoadedHalide;

constexpr hldump_injection loaders_job = HLDUMP_LOADERS_JOB;

// Returns why not, or nothing.
std::string inject(const LoadedHalide &halide, hldump_injection what, const void *just_defined) {
    if (halide.handle == nullptr) {
        return "this program has no shared libHalide; call hldump::instrument in its source";
    }
    if (halide.version() != built_for_halide) {
        return std::string("this hldump was built for Halide ") + built_for_halide + ", but " + halide.path +
               " is Halide " + halide.version() + "; build hldump with that one";
    }
    Dl_info self = {};
    dladdr(&loaders_job, &self);
    const std::string folder(self.dli_fname, std::string_view(self.dli_fname).rfind('/') + 1);
    // It takes Halide's symbols from the process, where Python keeps them private.
    dlopen(halide.path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    void *library = dlopen((folder + "libhldump_inject.so").c_str(), RTLD_NOW);
    if (library == nullptr) {
        return dlerror();
    }
    const auto install = reinterpret_cast<decltype(&hldump_install_hooks)>(dlsym(library, "hldump_install_hooks"));
    return install(what, just_defined)
               ? ""
               : halide.path + " calls its own functions directly, so hldump cannot step in; call hldump::instrument "
                               "in the program's source";
}

// A program goes on without its capture, but a library that was asked to be instrumented must be.
void do_job(const LoadedHalide &halide, const void *just_defined) {
    const std::string failure = inject(halide, loaders_job, just_defined);
    if (!failure.empty()) {
        std::fprintf(stderr, "hldump: nothing is instrumented: %s\n", failure.c_str());
        if (loaders_job == HLDUMP_INJECT_AOT) {
            std::exit(EXIT_FAILURE);
        }
    }
}

// A generator's -p loads this too late for the stand-in to be called.
__attribute__((constructor)) void start_as_plugin() {
    if (loaders_job == HLDUMP_INJECT_AOT &&
        dlsym(dlopen(nullptr, RTLD_LAZY), "hldump_plugin_is_preloaded") == nullptr) {
        do_job(LoadedHalide::find(), nullptr);
    }
}

} // namespace

#ifdef HLDUMP_IS_PLUGIN
HLDUMP_EXPORTED const bool hldump_plugin_is_preloaded = true;
#endif

void hldump_define(void *function, void *arguments, void *values) {
    static const auto *const halide = new LoadedHalide(LoadedHalide::find());
    reinterpret_cast<decltype(&hldump_define)>(halide->define)(function, arguments, values);
    static std::once_flag once;
    std::call_once(once, do_job, *halide, function);
}

const char *hldump_inject(hldump_injection what) {
    thread_local std::string failure;
    failure = inject(LoadedHalide::find(), what, nullptr);
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.InnerPointer): it takes a thread_local for a local
    return failure.empty() ? nullptr : failure.c_str();
}
