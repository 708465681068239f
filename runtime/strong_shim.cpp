// Halide's halide_debug_to_file is weak like ours, and of two weak definitions the first wins in
// silence. This strong one makes hldump win in any link order.

#include "base/linkage.h"
#include "halide_signature.h"

// Exported whatever the default, for pipelines in other libraries. On ELF it is also protected, or a
// shared library's own pipelines would call the weak definition in the program that loads it.
#if defined(__ELF__)
#define HLDUMP_SHIM extern "C" __attribute__((visibility("protected")))
#elif defined(__APPLE__)
#define HLDUMP_SHIM extern "C" __attribute__((visibility("default")))
#else
#define HLDUMP_SHIM extern "C" HLDUMP_STRONG
#endif

#if HLDUMP_HALIDE_MAJOR == 0
HLDUMP_SHIM int32_t halide_debug_to_file(void *user_context, const char *filename, void *third, void *fourth) {
    halide_buffer_t *buf = buffer_argument(third, fourth);
#elif HLDUMP_HALIDE_MAJOR >= 18
HLDUMP_SHIM int32_t halide_debug_to_file(void *user_context, const char *filename, halide_buffer_t *buf) {
#else
HLDUMP_SHIM int32_t halide_debug_to_file(void *user_context, const char *filename, int32_t /*type_code*/,
                                         halide_buffer_t *buf) {
#endif
    return hldump_debug_to_file(user_context, filename, buf);
}

// What the linker's -u asks for, to take this object from an archive.
#ifndef _WIN32
extern "C" __attribute__((visibility("hidden"))) const char hldump_shim = 0;
#endif
