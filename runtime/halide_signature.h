// Sets HLDUMP_HALIDE_MAJOR, which decides the signature of halide_debug_to_file. Up to Halide 17 a
// type code comes before the buffer. 0 stands for any Halide.
#pragma once

#include "include/hldump.h"

#ifndef HLDUMP_HALIDE_MAJOR
#if __has_include("HalideRuntime.h")
#include "HalideRuntime.h"
#ifdef HALIDE_VERSION_MAJOR
#define HLDUMP_HALIDE_MAJOR HALIDE_VERSION_MAJOR
#else
#define HLDUMP_HALIDE_MAJOR 14 // its header does not say
#endif
#else
#define HLDUMP_HALIDE_MAJOR 0
#endif
#endif

// WebAssembly alone traps on a call with fewer arguments than the function takes.
#if HLDUMP_HALIDE_MAJOR == 0 && defined(__wasm__)
#undef HLDUMP_HALIDE_MAJOR
#define HLDUMP_HALIDE_MAJOR 21
#endif

namespace {

[[maybe_unused]] inline bool is_type_code(const void *argument) {
    return uintptr_t(argument) < 256;
}

// `fourth` was not passed, and means nothing, unless `third` is a type code.
[[maybe_unused]] inline halide_buffer_t *buffer_argument(void *third, void *fourth) {
    return static_cast<halide_buffer_t *>(is_type_code(third) ? fourth : third);
}

} // namespace
