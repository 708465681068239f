// The functions of Halide's runtime that are used where they are linked. Each is null if it is
// not, or if the linker has no way to tell.
#pragma once

#include "../include/hldump.h"
#include "../platform/host.h"

using HalideErrorHandler = void (*)(void *user_context, const char *message);

#if defined(__APPLE__) && !defined(HLDUMP_PLATFORM_NONE)

// Apple's linker refuses a weak reference that nothing defines, so ask the loader, once.
#include <dlfcn.h>

namespace {

template<typename Function>
Function look_up(const char *name) {
    static void *found;
    static uint32_t asked;
    if (__atomic_load_n(&asked, __ATOMIC_ACQUIRE) == 0) {
        __atomic_store_n(&found, dlsym(RTLD_DEFAULT, name), __ATOMIC_RELAXED);
        __atomic_store_n(&asked, 1, __ATOMIC_RELEASE);
    }
    return reinterpret_cast<Function>(__atomic_load_n(&found, __ATOMIC_RELAXED));
}

} // namespace

#define HLDUMP_IF_LINKED(Function, name) look_up<Function>(#name)

#elif defined(__APPLE__) || (defined(_WIN32) && !defined(__clang__))

#define HLDUMP_IF_LINKED(Function, name) nullptr

#else

extern "C" {
__attribute__((weak)) void halide_print(void *user_context, const char *text);
__attribute__((weak)) int halide_do_par_for(void *user_context, hldump_task task, int min, int size, uint8_t *closure);
__attribute__((weak)) HalideErrorHandler halide_set_error_handler(HalideErrorHandler handler);
}

#define HLDUMP_IF_LINKED(Function, name) name

#endif

namespace {

using HalideSetErrorHandler = HalideErrorHandler (*)(HalideErrorHandler);

inline HalidePrint linked_halide_print() {
    return HLDUMP_IF_LINKED(HalidePrint, halide_print);
}

inline HalideSetErrorHandler linked_halide_set_error_handler() {
    return HLDUMP_IF_LINKED(HalideSetErrorHandler, halide_set_error_handler);
}

inline hldump_parallel_for linked_halide_parallel_for() {
    return HLDUMP_IF_LINKED(hldump_parallel_for, halide_do_par_for);
}

} // namespace
